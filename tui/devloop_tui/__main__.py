from devloop_tui.cli import main

raise SystemExit(main())

"""What the panes say, as styled text. Nothing here knows of widgets or keys being pressed."""

"""Events and state in words, for the screen and the headless commands alike."""

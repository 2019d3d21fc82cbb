"""The work that is measured. Each task runs in a process of its own and returns a dict."""

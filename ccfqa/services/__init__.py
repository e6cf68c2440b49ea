"""Starting, watching and stopping Prefect, Label Studio and the recorder."""

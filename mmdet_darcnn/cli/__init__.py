"""The `darcnn` command. Each sub-command imports its heavy libraries only when it runs."""

"""Our own code that needs cadquery. It runs in the sandbox, where OpenCascade's crashes and hangs cost one call."""

"""One for each agent. Nothing outside `hookd.hosts` may import one."""

from support.storage import certificate, dead_host, serve

__all__ = ["certificate", "dead_host", "serve"]

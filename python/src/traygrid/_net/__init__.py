"""How the master is found, recognised and spoken to."""

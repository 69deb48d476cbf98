"""What people run: the pytest targets, campaigns, triage and the command line."""

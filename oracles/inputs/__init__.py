"""The search for arguments and launches under which a kernel is defined and shows what it computes."""

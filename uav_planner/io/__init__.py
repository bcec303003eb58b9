"""Files in and out: the mission file, map readers and exports."""

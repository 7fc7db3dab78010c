"""Files in, files out. A fault in the user's files is a ValueError that says where it is."""

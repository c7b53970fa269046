"""Tags, metadata and the files' facts as an index, for filters that apply before the cut."""

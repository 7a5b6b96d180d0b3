"""The commands that work on loose files, with no pack: cut, tag, extend and inspect."""

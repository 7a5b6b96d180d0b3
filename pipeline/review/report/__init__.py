"""The page on which a pack is heard: report.html on disk, and the same page under `loopkiln review`."""

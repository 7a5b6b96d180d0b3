"""Finds the marks of origin that FFmpeg does not give as tags: ID3 links, and C2PA content credentials."""

import os
import re
from typing import BinaryIO

from audio.containers.truncation import ID3_HEADER, id3_length

# Metadata lies before or after the audio. Content credentials, with their certificates, take about 15 kB.
EDGE_BYTES = 1 << 17
MARKS = {
    # An ID3 frame for the audio's source, its own page or any link: its size, flags and label, and the link.
    "source_link": re.compile(rb"W(?:OAS|OAF|XXX)\0\0.{4,70}?(https?://[!-~]{1,200})", re.DOTALL),
    # The IPTC term for generated media, as content credentials and XMP spell it.
    "source_type": re.compile(rb"digitalsourcetype/(\w{0,20}rainedAlgorithmicMedia)"),
}


def provenance_tags(file: BinaryIO) -> dict[str, str]:
    """Returns the marks as tags, and leaves the file at its start."""
    edges = file.read(ID3_HEADER)
    edges += file.read(min(id3_length(edges), 1 << 24) + EDGE_BYTES)
    file.seek(max(len(edges), file.seek(0, os.SEEK_END) - EDGE_BYTES))
    edges += file.read()
    file.seek(0)
    return {name: b" ".join(found).decode() for name, mark in MARKS.items() if (found := mark.findall(edges))}

"""The beat, the metre and the bar lines of music."""

"""What a take gives beside a loop: an intro, an ending or a stinger."""

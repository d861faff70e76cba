"""What a lobby asks for: lists of games, the card games on offer, and who the caller is."""

"""People's blinded ratings of maps: their ids, record and statistics."""

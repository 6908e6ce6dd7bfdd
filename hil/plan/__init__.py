"""Plans: a standard's tests become cases, and each case is played, judged and recorded."""

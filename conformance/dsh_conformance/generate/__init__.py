"""Cases that nobody wrote: sequences steered by the model, kills, and schema fuzzing."""

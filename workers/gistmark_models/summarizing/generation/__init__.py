"""Write new sentences. Unlike the outline, this needs torch."""

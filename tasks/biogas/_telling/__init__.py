"""Tells a drawn plant to the model, in English or German, as text, a sketch or a PDF."""

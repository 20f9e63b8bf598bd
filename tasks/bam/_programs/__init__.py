"""The solutions' programs and their wrong variants. They run in the sandbox and share no code with the references."""

"""The Gymnasium face: one episode loop, actions, spaces and registration."""

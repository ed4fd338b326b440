"""What the HTTP entry points share: the caller, body limits and error replies."""

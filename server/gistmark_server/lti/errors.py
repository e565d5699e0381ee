"""What goes wrong between the tool and a platform."""


class LtiError(Exception):
    """Its message is shown to the person who launched, registered or released."""

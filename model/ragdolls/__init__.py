"""From a character's bones and skin to the bodies, shapes and joints of its ragdoll. All is in the rest pose."""

"""The stepper's tolerances, each with its reason. How finely a step is cut is in `policy`."""

SAME_TIME = 1e-9
"""s. Frame times are sums of fractions, and a rounding error must not cost an extra step."""
HIGH_RATE = 480
"""Steps a second. Where PhysX's motion does not settle as its rate rises, the stepper shows it at no less than this."""
SAME_POSE = 1e-6
"""Blender's matrices are single precision, and a pose that only repeats itself must wake nothing."""
BLOW_UP = 1e9
"""A position or velocity beyond this is taken for an explosion, and stops the simulation."""

TOUCHING_DISTANCE = 0.002
"""m. Speculative contacts with a wider gap are not shown as contacts."""
MANIFOLD_TOLERANCE = 4e-3
"""How far two shapes may move before their manifold is found again, as a share of the smaller one's size."""
UNFORESEEN_TRAVEL = 0.005
"""m. A link that ends a step this far from where its velocity pointed may have met something unforeseen."""
DEEP_OVERLAP = 0.0025
"""m. A deeper overlap would show, so depenetration reduces it to `ALLOWED_OVERLAP`."""
ALLOWED_OVERLAP = 0.001
"""m. The iterative solver's contacts are springs, and need this much depth to carry their load."""
LEAST_SLIP = 5e-3
"""m/s. A contact that slips more slowly has static friction."""
LINE_GAP = 3e-4
"""m. An end of a wheel or an edge that is this near the ground rubs on it. Real wheels are never quite level."""
LEAST_PIVOT = 1e-4
"""m/s. A line of contact whose ends rub more slowly is taken not to turn."""
LEAST_IMPACT = 1e-3
"""m/s or rad/s. A slower approach counts as rest, and does not bounce."""
JITTER_ENERGY = 5e-9
"""J/kg, the energy of 0.1 mm/s. The iterative solver leaves this much motion in a body that should rest."""

OPEN_JOINT = 0.006
"""m. A joint that ends a step wider open gets a note."""
SUNK_DEPTH, SUNK_SHARE = 0.01, 0.25
"""So does a body that sinks deeper into another than the first, in metres, or than that share of its size."""

VELOCITY_TOLERANCE = 1e-3
"""m/s or rad/s. Newton's method has converged when no row would change its rate by more."""
FRICTION_LAG = 0.05
"""The share by which a friction limit may differ from μ times the normal impulse, which saves Newton iterations."""
JOINT_REGULARISATION = 1e-6
"""Compliance added to a row, as a share of its inverse effective mass, so that redundant rows share their load."""
BREAKABLE_REGULARISATION = 1e-2
"""The same in loops of breakable joints, whose rows would otherwise break each other over the least disagreement."""
CONTACT_REGULARISATION = 5e-4
"""The same for contacts, where more saves iterations. It acts on the change of a force only, so nothing creeps."""

ANGLE_LEVER = 0.1
"""m. In a projection, an error of angle counts as the error of position that it makes this far from the joint."""
MAX_PROJECTED_TURN = 0.5
"""Radians in one pass of projection. A linear correction cannot be trusted beyond that."""
IMMOVABLE = 1e-9
"""A row that moves an articulation by less than this share of what it would move its loose bodies by is left out."""
JOINT_GAP = 1e-4
"""m. The error that the projection of an articulation's limits, loops and contacts leaves alone."""
SUBSTEP_ERROR = 5e-5
"""m. How far a substep in joint coordinates may be off: its length squared times its change of acceleration."""
SUBSTEP_TURN = 0.15
"""Radians. The most that a joint should turn in one, since its rows are linear."""

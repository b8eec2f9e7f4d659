"""Settings of a collider. Sizes are in its node's own space; `Collider.placed` applies the scale."""

from dataclasses import dataclass

from .declaration import AXES, ZERO, Vector, setting
from .units import Unit

PRIMITIVE_SHAPES = {
    "BOX": ("Box", "An exact box"),
    "SPHERE": ("Sphere", "An exact sphere"),
    "CAPSULE": ("Capsule", "An exact cylinder with round ends"),
    "CYLINDER": ("Cylinder", "An exact cylinder"),
    "CONE": ("Cone", "An exact cone with its tip along the axis"),
    "PLANE": ("Plane", "An endless floor facing along the axis; not for dynamic bodies"),
}
MESH_SHAPES = {
    "CONVEX_HULL": ("Convex Hull", "The mesh with its hollows filled"),
    "CONVEX_DECOMPOSITION": ("Convex Decomposition", "Several hulls that follow the mesh's hollows"),
    "TRIANGLE_MESH": ("Triangle Mesh", "The front of each face; on a dynamic body it becomes a hull"),
    "SIMPLIFIED_MESH": ("Simplified Mesh", "A triangle mesh with fewer faces; on a dynamic body it becomes a hull"),
    "SDF": ("SDF Mesh", "A signed distance field: a concave mesh that can move"),
    "BOUNDING_SPHERE": ("Bounding Sphere", "A sphere around the mesh"),
    "BOUNDING_CUBE": ("Bounding Box", "A box around the mesh"),
    "SPHERE_FILL": ("Sphere Fill", "Spheres packed into the mesh"),
}
FILL_MODES = {
    "FLOOD": ("Flood", "Find the inside by flooding from outside; needs a closed mesh"),
    "RAYCAST": ("Raycast", "Find the inside with rays; forgives holes"),
    "SURFACE": ("Surface", "Fill the surface only"),
}
SDF_PRECISIONS = {f"BITS_{bits}": (f"{bits} Bits", f"Store each distance in {bits} bits") for bits in (8, 16, 32)}
PIECE_SHAPES = ("CONVEX_DECOMPOSITION", "SPHERE_FILL")
NO_FILTER = (0, 0, 0, 0)
# The mesh shapes that depend on the faces, and not on the vertices alone.
FACE_SHAPES = tuple(each for each in MESH_SHAPES if each not in ("CONVEX_HULL", "BOUNDING_CUBE", "BOUNDING_SPHERE"))


@dataclass(slots=True)
class ColliderSettings:
    shape: str = setting("BOX", "Shape", "The geometry that collides", choices=PRIMITIVE_SHAPES | MESH_SHAPES)
    collides: bool = setting(True, "Collides", "When off, the collider touches nothing but still adds mass")

    size: Vector = setting(
        (1.0, 1.0, 1.0), "Size", "Full edge lengths, before the object's scale", Unit.LENGTH, minimum=0
    )
    radius: float = setting(0.5, "Radius", "Radius, before the object's scale", Unit.LENGTH, minimum=0)
    height: float = setting(
        1.0, "Height", "Length along the axis, without a capsule's round ends", Unit.LENGTH, minimum=0
    )
    axis: str = setting("Z", "Axis", "The axis of a round shape, or the normal of a plane", choices=AXES)
    offset: Vector = setting(ZERO, "Offset", "Center of the shape in the object's own space", Unit.LENGTH)
    rotation: Vector = setting(
        ZERO, "Rotation", "Rotation of the shape in the object's own space (XYZ Euler)", Unit.ANGLE
    )

    mass: float | None = setting(
        None, "Mass", "Mass of this collider; outranks every density", Unit.MASS, minimum=0, when_on=1.0
    )
    density: float | None = setting(
        None, "Density", "Outranks the density of the body and the material", Unit.DENSITY, minimum=0, when_on=1000.0
    )
    center_of_mass: Vector | None = setting(
        None, "Center of Mass", "Of this collider, in the object's own space; scales with it", Unit.LENGTH, when_on=ZERO
    )
    inertia: Vector | None = setting(
        None, "Inertia", "This collider's moments of inertia", Unit.INERTIA, minimum=0, when_on=(1.0, 1.0, 1.0)
    )
    principal_axes: Vector | None = setting(
        None, "Principal Axes", "Rotation of the axes of inertia (XYZ Euler)", Unit.ANGLE, when_on=ZERO
    )
    hollow: bool = setting(False, "Hollow", "The mass lies on the surface, which raises the inertia")

    contact_offset: float | None = setting(
        None,
        "Contact Offset",
        "Distance at which contacts begin; automatic when off",
        Unit.LENGTH,
        minimum=0,
        when_on=0.02,
    )
    rest_offset: float = setting(0.0, "Rest Offset", "Gap left at rest; may be negative", Unit.LENGTH)
    margin: float = setting(0.0, "Edge Margin", "Rounds the edges of a cylinder or cone", Unit.LENGTH, minimum=0)

    hull_vertex_limit: int = setting(
        60, "Vertex Limit", "Most vertices in a hull; over 60 may leave the GPU", minimum=4, maximum=255
    )
    min_thickness: float = setting(
        0.001, "Min Thickness", "A flatter hull is thickened to this", Unit.LENGTH, minimum=0
    )
    max_hulls: int = setting(32, "Max Hulls", "Most pieces in the decomposition", minimum=1, maximum=2048)
    error_percentage: float = setting(
        10.0, "Error (%)", "How far the pieces may depart from the mesh", minimum=0, maximum=100
    )
    voxel_resolution: int = setting(
        500000, "Voxels", "Voxels that PhysX decomposes the mesh with", minimum=1, simulated=False
    )
    shrink_wrap: bool = setting(False, "Shrink Wrap", "PhysX pulls the pieces onto the mesh's surface", simulated=False)

    double_sided: bool = setting(False, "Double Sided", "Mark the faces as having two sides", simulated=False)
    weld_tolerance: float | None = setting(
        None, "Weld Distance", "Closer vertices are merged; automatic when off", Unit.LENGTH, minimum=0, when_on=0.0
    )
    simplification: float = setting(
        0.55, "Accuracy", "How closely the simplified mesh follows the original", minimum=0, maximum=1
    )

    max_spheres: int = setting(128, "Max Spheres", "Most spheres in the fill", minimum=1)
    fill_seed_count: int = setting(
        1000, "Seeds", "Points that PhysX tries as sphere centers", minimum=1, simulated=False
    )
    fill_voxel_resolution: int = setting(50000, "Voxels", "Voxels that the inside is found with", minimum=1)
    fill_mode: str = setting("FLOOD", "Fill", "How PhysX finds the inside", choices=FILL_MODES, simulated=False)

    sdf_resolution: int = setting(256, "Resolution", "Cells along the longest edge; thinner features vanish", minimum=0)
    sdf_subgrid_resolution: int = setting(
        6, "Subgrid", "Cells along a block of the sparse field; 0 is dense", minimum=0, simulated=False
    )
    sdf_precision: str = setting(
        "BITS_16", "Precision", "Bits in each cell of the sparse field", choices=SDF_PRECISIONS, simulated=False
    )
    sdf_narrow_band: float = setting(
        0.01, "Narrow Band", "Depth of the fine cells, as a share of the diagonal", minimum=0, simulated=False
    )
    sdf_margin: float = setting(
        0.01, "Margin", "Room around the mesh, as a share of the diagonal", minimum=0, simulated=False
    )
    sdf_remeshing: bool = setting(False, "Remesh", "PhysX repairs the mesh before baking", simulated=False)
    sdf_triangle_share: float = setting(
        1.0, "Triangle Share", "Share of the triangles that PhysX keeps", minimum=0, maximum=1, simulated=False
    )

    trigger: bool = setting(False, "Trigger", "Report overlaps to the application, and push nothing")
    scene_query: bool = setting(True, "Scene Queries", "Rays and sweeps can hit the collider", simulated=False)
    particle_drain: bool = setting(False, "Particle Drain", "Particles that touch the collider vanish", simulated=False)
    visualization: bool = setting(True, "Debug Drawing", "Show the collider in PhysX's debug view", simulated=False)
    simulation_filter: tuple[int, int, int, int] = setting(
        NO_FILTER, "Simulation Filter", "Four words for the application's collision filter", simulated=False
    )
    query_filter: tuple[int, int, int, int] = setting(
        NO_FILTER, "Query Filter", "Four words for the application's query filter", simulated=False
    )
    shape_name: str = setting("", "Shape Name", "The name that the PhysX shape carries", simulated=False)

    export_pieces: bool = setting(
        True,
        "Export Pieces",
        "Write the previewed hulls or spheres and their body's mass to USD. When off, PhysX cooks other pieces",
        simulated=False,
    )

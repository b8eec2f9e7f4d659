"""What becomes a `rigid_body`: each body, and each collider that has none."""

from dataclasses import dataclass

from ....model.asset import Asset, Body, Collider, Node
from ....model.settings import BodySettings
from ....model.transforms import Array
from .elements import Ids


@dataclass(eq=False)
class Actor:
    body: Body
    colliders: list[Collider]
    sid: str
    pose: Array
    stand_in: bool
    """The body is not the asset's, but only holds a static collider."""


def find_actors(asset: Asset, ids: Ids) -> list[Actor]:
    compounds = asset.colliders_by_body()
    parts = [(body, compounds[body], False) for body in asset.bodies]
    parts += [(Body(each.node, BodySettings(kind="STATIC")), [each], True) for each in compounds[None]]
    return [
        Actor(body, colliders, ids.new(body.node.name, "body"), body.node.pose, stand_in)
        for body, colliders, stand_in in parts
    ]


def actors_by_node(asset: Asset, actors: list[Actor]) -> dict[Node | None, Actor]:
    """For a joint's target, the actor that it is part of. Other targets are as good as the world."""
    by_body = {actor.body: actor for actor in actors}
    owned = {node: by_body[body] for node, body in asset.owners().items() if body}
    return owned | {actor.body.node: actor for actor in actors}

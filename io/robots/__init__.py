"""What URDF and MJCF share: both describe a tree of links, joined by joints of one coordinate each."""

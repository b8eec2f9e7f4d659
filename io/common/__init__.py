"""What the formats share: XML, numbers, limits, finding referenced files, and atomic writes."""

"""Tries a level's boxes against its models, place by place, whoever made them."""

"""Things on a backdrop. In the order of pipelines/objects.yaml:

find_things, part_touching, number_objects and object_table. `necks` and `notches` find where things
touch, and `shapes` measures an outline.
"""

"""The values among an op's arguments, of which some may be in a list."""


def find_all(kind, argument):
    if isinstance(argument, list | tuple):
        return [value for item in argument for value in find_all(kind, item)]
    return [argument] if isinstance(argument, kind) else []


def replace_all(kind, argument, replacement):
    if isinstance(argument, list | tuple):
        return [replace_all(kind, item, replacement) for item in argument]
    return replacement(argument) if isinstance(argument, kind) else argument

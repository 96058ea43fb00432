from flowseg.cli import options


def check(
    pipeline: options.PipelineName,
    settings: options.Settings = None,
    swaps: options.Swaps = None,
    skips: options.Skips = None,
    plugins: options.Plugins = None,
) -> None:
    """Report every mistake in a pipeline, without running it."""
    checked = options.edited_pipeline(pipeline, plugins, settings, swaps, skips)
    checked.plan().require_installed()
    print(f"{pipeline} is sound. It runs {', '.join(checked.plan().tasks) or 'no node'}.")

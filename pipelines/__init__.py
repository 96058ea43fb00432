"""The built-in pipelines and studies. Installed, this folder is `flowseg.pipelines`."""

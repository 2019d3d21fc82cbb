site_name: bayesmix
site_description: Is a skill a continuum or all-or-none?
# Pages link to files, so that the manual can be read from a folder without a server.
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

nav:
  - Home: index.md
  - Using it:
      - Guide: guide.md
      - Reading a result: results.md
      - Input: input.md
      - Tables, DIF and distributions: tables.md
      - Your own priors and models: models.md
      - Planning a study: planning.md
      - ArviZ and plots: arviz.md
      - Saving and loading: saving.md
      - Command line: command-line.md
      - Coming from R: coming-from.md
  - Reference:
      - Methods: methods.md
      - Evidence: evidence.md
      - Speed: speed.md
      - API: api.md
      - A map of the code: code.md

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            members_order: source
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

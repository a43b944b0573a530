site_name: hpsearch
site_description: Gaussian-process surrogates for costly experiments
docs_dir: docs/site # the hook adds the pages, from where they lie in the repository
exclude_docs: |
  /*.py
  __pycache__/
hooks: [docs/site/hooks.py]
watch: [README.md, docs, hpsearch]
use_directory_urls: false # so that the site also opens from a folder
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /dashboards/*/

theme:
  name: material
  font: false # web fonts would be fetched from another host
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Light }
extra_css: [manual.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            merge_init_into_class: true
            separate_signature: true
            line_length: 88
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home: README.md
  - Manual:
      - First steps:
          - docs/tutorial.md
          - docs/choosing.md
          - docs/command-line.md
          - docs/tables.md
      - Models:
          - docs/estimator.md
          - docs/parts.md
          - docs/kernels.md
          - docs/many-inputs.md
          - docs/many-rows.md
          - docs/curves.md
          - docs/structure-selection.md
      - Tuning and comparing:
          - docs/objectives.md
          - docs/samplers.md
          - docs/bayesian-samplers.md
          - docs/comparison.md
          - docs/report.md
          - docs/sweeps.md
          - docs/problems.md
      - Using a model:
          - docs/relevance.md
          - docs/suggest.md
      - Going further:
          - docs/storage.md
          - docs/model-file.md
          - docs/scaling-out.md
          - docs/extending.md
  - Reference:
      - reference/estimators.md
      - reference/functions.md
      - reference/results.md
      - reference/kernels.md
      - reference/maps.md
      - reference/noise.md
      - reference/warps.md
      - reference/inference.md
      - reference/objectives.md
      - reference/samplers.md
      - reference/plots.md
      - reference/problems.md
  - Studies: dashboards/README.md
  - Changelog: CHANGELOG.md

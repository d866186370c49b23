site_name: leaderboard
site_description: Does any model really forecast your series better than a naive guess?
use_directory_urls: false  # so that the built pages also open straight from the disk
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  font: false  # web fonts would come from another host
  features: [navigation.tabs, navigation.footer, content.code.copy, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_options:
              warn_unknown_params: false  # the keywords behind `**settings` are described one by one
            docstring_section_style: list
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false
            filters: ["!^_"]

nav:
  - Start:
      - index.md
      - tutorial.md
      - glossary.md
  - How to:
      - Data:
          - how-to/data.md
          - how-to/covariates.md
          - how-to/sources.md
          - how-to/units.md
          - how-to/panels.md
      - Evaluating:
          - how-to/verdicts.md
          - how-to/suites.md
          - how-to/competitions.md
          - how-to/runs.md
          - how-to/requests.md
          - how-to/web.md
          - how-to/scaling.md
      - Your own models:
          - how-to/adapters.md
          - how-to/bridges.md
          - how-to/audit.md
          - how-to/submissions.md
      - Using the result:
          - how-to/auto.md
          - how-to/forecast.md
          - how-to/backtest.md
  - Methods:
      - Evaluation:
          - methods/protocol.md
          - methods/verdicts.md
          - methods/metrics.md
          - methods/baselines.md
          - methods/suites.md
      - Data:
          - methods/reading.md
          - methods/defaults.md
          - methods/units.md
          - methods/panels.md
      - Models:
          - methods/models.md
          - methods/inputs.md
          - methods/more-models.md
          - methods/auto.md
      - Look-ahead:
          - methods/audit.md
          - methods/wavelet-leak.md
      - Results:
          - methods/forecast.md
          - methods/backtest.md
          - methods/submissions.md
          - methods/runs.md
          - methods/web.md
      - The code:
          - architecture.md
          - methods/workers.md
          - methods/extending.md
  - API reference: api.md
  - Competitions: competitions.md
  - Findings: findings.md

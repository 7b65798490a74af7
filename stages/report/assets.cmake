find_file(TRACEMILL_CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js REQUIRED
          DOC "Chart.js 3 as one minified script, from Debian's libjs-chart.js")
file(GLOB page_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
list(TRANSFORM page_files REPLACE "^(.*/([^/]+))$" "\\2=\\1")
tracemill_embed(tracemill_stages report_page ${page_files} chart.min.js=${TRACEMILL_CHART_JS})

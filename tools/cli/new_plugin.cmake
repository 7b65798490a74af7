set(template_folder ${PROJECT_SOURCE_DIR}/tools/plugin_template)
set(template_files CMakeLists.txt README.md my_plugin.cpp pipeline.yaml test.cpp)
list(TRANSFORM template_files REPLACE "^.+$" "\\0=${template_folder}/\\0")
tracemill_embed(tracemill_cli plugin_template ${template_files})

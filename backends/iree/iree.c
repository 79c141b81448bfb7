#include "backends/iree/iree.h"

#include "backends/iree/compile.h"
#include "backends/iree/finish.h"
#include "backends/iree/script.h"
#include "backends/iree/stages.h"
#include "backends/iree/trial.h"

static const struct driver driver = {
    .list = hal_list,
    .describe = hal_describe,
    .fingerprint = hal_fingerprint,
    .open = hal_open,
    .close = hal_close,
    .run = trial_sample,
};

const struct backend backend_iree = {
    .name = "iree",
    .keys = settings_keys,
    .driver = &driver,
    .makes_space = true,
    .translate = command_line_translate,
    .configure = stages_configure,
    .compiles = module_compiles,
    .identify = module_identify,
    .recipe = module_recipe,
    .compile = module_compile,
    .show = module_show,
    .identify_runs = script_identify,
    .describe_run = script_describe,
    .shape_space = stages_shape,
    .finish = finish_tuning,
};

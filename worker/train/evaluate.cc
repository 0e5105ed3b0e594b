#include "worker/train/console.h"
#include "worker/train/metrics.h"
#include "worker/train/session.h"
#include "worker/train/weights.h"

namespace trainyard::train {

int runEvaluation(const Options& options) {
  return inSession(options, data::Purpose::Evaluate, [&](const Session& session) {
    const config::Evaluation& evaluation = session.settings.evaluation.value();
    session.engine.scatter(session.leads ? readWeights(session.model.layout(), options.checkpoint) : engine::Snapshot(),
                           false);
    const Metrics metrics = metricsOf(session.engine.evaluate(*session.data.evaluation, evaluation.f1), evaluation);
    if (session.leads) printLine(jsonObject(metrics));
    return 0;
  });
}

}  // namespace trainyard::train

# shellcheck shell=bash
# Runs the example on the cluster that `kubectl` leads to, and shows how it goes.

JOB=fashion-mnist

job_field() { kubectl get trainingjob $JOB -o "jsonpath=$1"; }

# Prints a line at each change. Fails if the job does, or stands still for ten minutes.
follow_job() {
  local now last='' changed=$SECONDS start=$SECONDS phase progress loss accuracy message
  while true; do
    now=$(job_field '{.status.phase}|{.status.progress.summary}|{.status.metrics.loss}|{.status.metrics.accuracy}|{.status.message}')
    IFS='|' read -r phase progress loss accuracy message <<<"$now"
    if [[ $phase && $now != "$last" ]]; then
      [[ $phase != Running || -z $progress ]] || message=
      printf '%4d s  %-10s %s\n' $((SECONDS - start)) "$phase" \
        "${progress:+$progress  }${loss:+loss $loss  }${accuracy:+accuracy $accuracy  }$message"
      last=$now changed=$SECONDS
    fi
    [[ $phase != Succeeded ]] || return 0
    if [[ $phase == Failed ]] || ((SECONDS - changed > 600)); then
      kubectl logs --selector trainyard.dev/job-name=$JOB --container trainer --prefix --tail=20 >&2 || true
      die "the job is ${phase:-not taken up by the operator}${message:+: $message}"
    fi
    sleep 0.5
  done
}

train() {
  local model
  kubectl delete trainingjob $JOB --ignore-not-found --cascade=foreground >/dev/null
  say "kubectl apply -f examples/fashion-mnist.yaml"
  kubectl apply -f "$ROOT/examples/fashion-mnist.yaml"
  follow_job
  echo
  kubectl get pods --selector trainyard.dev/job-name=$JOB \
    -o 'custom-columns=POD:.metadata.name,NODE RANK:.metadata.labels.trainyard\.dev/node-rank,NODE:.spec.nodeName'
  echo
  kubectl get trainingjob $JOB
  echo
  model=$(job_field '{.status.modelArtifacts}')
  echo "Test accuracy: $(job_field '{.status.metrics.accuracy}')"
  echo "The model is at $model:"
  start_toolbox
  toolbox ls -lh "/${model#pvc://}"
  toolbox test -s "/${model#pvc://}/model.safetensors" || die "the job succeeded but left no model"
  stop_toolbox
}

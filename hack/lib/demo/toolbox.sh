# shellcheck shell=bash
# A pod that has the example's claims at /fashion-mnist and /models.

TOOLBOX=trainyard-demo-toolbox
TOOLBOX_IMAGE=localhost/trainyard-toolbox:$VERSION

toolbox() { kubectl exec --stdin $TOOLBOX -- "$@" <"${INPUT:-/dev/null}"; }

stop_toolbox() { kubectl delete pod $TOOLBOX --ignore-not-found >/dev/null; }

start_toolbox() {
  stop_toolbox
  kubectl create -f - >/dev/null <<END
apiVersion: v1
kind: Pod
metadata: {name: $TOOLBOX}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  automountServiceAccountToken: false
  securityContext: {runAsNonRoot: true, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: toolbox
      image: "$TOOLBOX_IMAGE"
      command: [sh, -c, 'trap exit TERM; sleep 3600 & wait']
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: data, mountPath: /fashion-mnist}, {name: models, mountPath: /models}]
  volumes:
    - {name: data, persistentVolumeClaim: {claimName: fashion-mnist}}
    - {name: models, persistentVolumeClaim: {claimName: models}}
END
  await_toolbox
}

await_toolbox() {
  local deadline=$((SECONDS + 300)) state
  while ((SECONDS < deadline)); do
    state=$(kubectl get pod $TOOLBOX -o 'jsonpath={.status.phase} {..waiting.reason}: {..waiting.message}')
    case $state in
      Running*) return ;;
      *ErrImage* | *ImagePullBackOff*)
        stop_toolbox
        die "the cluster cannot pull $TOOLBOX_IMAGE (${state#* }). Trainyard has no public registry:" \
          "pass --registry REPO, one that you can push to and that the nodes can pull from" ;;
    esac
    sleep 0.5
  done
  kubectl events --for pod/$TOOLBOX >&2
  kubectl events --for pvc/models >&2
  stop_toolbox
  die "a pod with the claims fashion-mnist and models does not start. If they cannot be bound, delete them and" \
    "pass --storage-class with a class that offers ReadWriteMany"
}

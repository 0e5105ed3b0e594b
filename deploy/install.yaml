# Made by hack/generate from charts/trainyard, with its default values.
apiVersion: v1
kind: Namespace
metadata: {name: trainyard-system}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trainyard-operator
  namespace: trainyard-system
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0}
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: trainyard-operator
  namespace: trainyard-system
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: trainyard-operator
  namespace: trainyard-system
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0}
data: {job-defaults.yaml: 'podTemplate: {}

    ', image-catalog.yaml: 'images: []

    mirror: ""

    registries: {}

    '}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled, argocd.argoproj.io/sync-options: 'Prune=false,Delete=false'}
  name: modelendpoints.trainyard.dev
spec:
  group: trainyard.dev
  names:
    kind: ModelEndpoint
    listKind: ModelEndpointList
    plural: modelendpoints
    shortNames: [tyme]
    singular: modelendpoint
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - {jsonPath: .status.phase, name: Phase, type: string}
    - {jsonPath: .status.readyReplicas, name: Ready, type: integer}
    - {jsonPath: .status.model, name: Model, type: string}
    - {jsonPath: .status.instanceType, name: Type, priority: 1, type: string}
    - {jsonPath: .status.url, name: URL, type: string}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    - {jsonPath: .status.message, name: Message, priority: 1, type: string}
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A ModelEndpoint serves a model behind a Service. A change is rolled out beside what is serving, which
          stays until the new pods are ready.
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: What is served, and on what. All of it can change.
            properties:
              env:
                description: The server's variables, as on a container.
                items:
                  properties:
                    name: {description: The variable's name., maxLength: 256, pattern: '^[ -<>-~]+$', type: string}
                    value: {description: Its value., maxLength: 32768, type: string}
                    valueFrom: {description: 'Where the value comes from, in place of value.', type: object, x-kubernetes-preserve-unknown-fields: true}
                  required: [name]
                  type: object
                maxItems: 256
                type: array
              image: {description: 'An image with SageMaker''s serving contract. The default is the package''s, else Trainyard''s
                  worker.', maxLength: 1024, pattern: ^\S*$, type: string}
              instanceTypes:
                description: EC2 instance types, tried in order. The default is the package's inferenceInstanceTypes.
                items: {maxLength: 63, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$', type: string}
                maxItems: 16
                type: array
              model:
                description: The model's files, a package, or a group of packages.
                properties:
                  claimName: {description: A PersistentVolumeClaim in the endpoint's namespace., maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$',
                    type: string}
                  configMapName: {description: A ConfigMap whose keys are the model's files., maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$',
                    type: string}
                  group: {description: 'A group of ModelPackages, whose newest approved version is served.', maxLength: 52,
                    pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$', type: string}
                  packageName: {description: 'A ModelPackage, which has to be approved.', maxLength: 63, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$',
                    type: string}
                  secretName: {description: 'A Secret for the uri, as in a TrainingJob. Without it the pod''s cloud identity
                      is used.', maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
                  subPath: {description: A folder or an archive within the claim. The default is its root., maxLength: 2048,
                    type: string}
                  uri: {description: 'An s3://, gs://, https:// or hf://repo[@revision] address of an archive or a folder.',
                    maxLength: 2048, pattern: '^(s3|gs|https?|hf)://.+$', type: string}
                type: object
                x-kubernetes-validations:
                - {message: 'set exactly one of uri, claimName, configMapName, packageName and group', rule: '[has(self.uri),
                    has(self.claimName), has(self.configMapName), has(self.packageName), has(self.group)].exists_one(given,
                    given)'}
                - {message: subPath needs claimName, rule: '!has(self.subPath) || has(self.claimName)'}
                - {message: secretName needs uri, rule: '!has(self.secretName) || has(self.uri)'}
              podTemplate:
                description: Merged into each pod last, as a strategic merge patch. The container is named "server".
                properties:
                  metadata:
                    description: Labels and annotations for the pods.
                    properties:
                      annotations:
                        additionalProperties: {maxLength: 16384, type: string}
                        description: Annotations to add.
                        maxProperties: 64
                        type: object
                      labels:
                        additionalProperties: {maxLength: 63, type: string}
                        description: Labels to add.
                        maxProperties: 64
                        type: object
                    type: object
                  spec: {description: Any part of a pod's spec., type: object, x-kubernetes-preserve-unknown-fields: true}
                type: object
              replicas: {default: 1, description: The number of pods., maximum: 1024, minimum: 0, type: integer}
              resources:
                description: As on a container, for the server. It wins over the instance type key by key.
                properties:
                  limits:
                    additionalProperties:
                      anyOf:
                      - {type: integer}
                      - {type: string}
                      maxLength: 32
                      minimum: 0
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: The most that a pod may use. Devices such as nvidia.com/gpu go here.
                    maxProperties: 32
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - {type: integer}
                      - {type: string}
                      maxLength: 32
                      minimum: 0
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: What the scheduler reserves for a pod.
                    maxProperties: 32
                    type: object
                type: object
              sample:
                description: A request that each pod must answer well before it gets any other.
                properties:
                  contentType: {default: application/json, description: The body's media type., maxLength: 256, pattern: '^[!-~]+/[
                      -~]+$', type: string}
                  input: {description: 'The body, as any JSON value. Text is sent as it is if contentType is not JSON.', x-kubernetes-preserve-unknown-fields: true}
                  output: {description: 'An answer of the right shape. Fields and their types are compared, and values are
                      not.', x-kubernetes-preserve-unknown-fields: true}
                required: [input]
                type: object
              schedulingTimeoutSeconds: {default: 300, description: How long a pod may find no node before the next type is
                  tried., maximum: 86400, minimum: 1, type: integer}
              serviceAccountName: {description: The pods' service account. The default is that of the package's artifacts.,
                maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
              startupTimeoutSeconds: {default: 600, description: How long a server may take to answer /ping before it is started
                  again., maximum: 86400, minimum: 1, type: integer}
              task: {description: Such as fill-mask. The worker infers it from the model; another image gets it as HF_TASK.,
                maxLength: 63, pattern: '^[a-z0-9]+(-[a-z0-9]+)*$', type: string}
            required: [model]
            type: object
          status:
            default: {}
            description: What is being served. Only the operator writes it.
            properties:
              conditions:
                description: Ready once all replicas are as the spec says, Reconciling until then, and Stalled when that is
                  failing. Available while any pod serves.
                items:
                  properties:
                    lastTransitionTime: {description: When status last changed., format: date-time, type: string}
                    message: {description: The status message while the condition holds., type: string}
                    reason: {description: The phase; after a failure its cause., type: string}
                    status: {description: True or False., type: string}
                    type: {description: The condition., type: string}
                  required: [type, status]
                  type: object
                type: array
                x-kubernetes-list-map-keys: [type]
                x-kubernetes-list-type: map
              instanceType: {description: The type that it is being served on., type: string}
              message: {description: 'One line on what the endpoint waits for, or why a rollout fails.', type: string}
              model: {description: 'The package or the source that is being served. During a rollout, the older one.', type: string}
              observedGeneration: {default: -1, description: The generation that this status describes; -1 until the operator
                  has seen it., type: integer}
              phase: {description: Creating or Failed while no pod serves; Updating or InService while one does., type: string}
              readyReplicas: {description: The pods that get requests., type: integer}
              replicas: {description: The pods that exist., type: integer}
              selector: {description: 'The pods'' label, for an autoscaler.', type: string}
              url: {description: 'The Service, within the cluster. Requests go to its /invocations.', type: string}
            type: object
        required: [spec]
        type: object
        x-kubernetes-validations:
        - {message: 'the name becomes a host name, so it takes at most 54 lower-case letters, digits and dashes, starts with
            a letter and does not end with a dash', rule: 'self.metadata.name.matches(''^[a-z]([-a-z0-9]{0,52}[a-z0-9])?$'')'}
    served: true
    storage: true
    subresources:
      scale: {labelSelectorPath: .status.selector, specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled, argocd.argoproj.io/sync-options: 'Prune=false,Delete=false'}
  name: modelpackages.trainyard.dev
spec:
  group: trainyard.dev
  names:
    kind: ModelPackage
    listKind: ModelPackageList
    plural: modelpackages
    shortNames: [tymp]
    singular: modelpackage
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - {jsonPath: .spec.approval, name: Approval, type: string}
    - {jsonPath: .status.phase, name: Phase, type: string}
    - {jsonPath: .spec.job.name, name: Job, type: string}
    - {jsonPath: .status.biasReport.summary, name: Bias, type: string}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    - {jsonPath: .status.message, name: Message, priority: 1, type: string}
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A ModelPackage is one numbered version of a model. Only its approval can change.
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata:
            properties:
              name: {maxLength: 63, type: string}
            type: object
          spec:
            description: The model, what it came from, and how it is served.
            properties:
              approval:
                default: PendingManualApproval
                description: Only an approved package is served.
                enum: [PendingManualApproval, Approved, Rejected]
                type: string
              artifacts:
                description: Where the model's files are. They are not copied, so they must stay there.
                properties:
                  claimName: {description: A PersistentVolumeClaim in the package's namespace., maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$',
                    type: string}
                  digest: {description: 'What status.digest must turn out to be, as for a package that is copied from another
                      cluster.', maxLength: 71, pattern: '^sha256:[0-9a-f]{64}$', type: string}
                  runAsUser: {description: The user who may read the files on the claim. The default is 65532., maximum: 2147483647,
                    minimum: 0, type: integer}
                  secretName: {description: 'A Secret for the uri, as in a TrainingJob. Without it the pod''s cloud identity
                      is used.', maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
                  serviceAccountName: {description: The service account whose cloud identity may read the uri., maxLength: 253,
                    pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
                  subPath: {description: A folder or an archive within the claim. The default is its root., maxLength: 2048,
                    type: string}
                  uri: {description: 'An s3://, gs://, https:// or hf:// address of an archive or a folder.', maxLength: 2048,
                    pattern: '^(s3|gs|https?|hf)://.+$', type: string}
                type: object
                x-kubernetes-validations:
                - {message: set exactly one of uri and claimName, rule: has(self.uri) != has(self.claimName)}
                - {message: subPath needs claimName, rule: '!has(self.subPath) || has(self.claimName)'}
                - {message: secretName needs uri, rule: '!has(self.secretName) || has(self.uri)'}
              contentTypes:
                description: The media types that the model takes.
                items: {maxLength: 256, pattern: '^[!-~]+/[ -~]+$', type: string}
                maxItems: 16
                type: array
              description: {description: What an approver should know., maxLength: 1024, type: string}
              framework: {description: 'As SageMaker writes it, such as PYTORCH. TRAINYARD is the worker.', maxLength: 63,
                minLength: 1, type: string}
              frameworkVersion: {description: 'As text, such as "1.12".', maxLength: 32, minLength: 1, type: string}
              group: {description: The group. Its packages are named <group>-<version>., maxLength: 52, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$',
                type: string}
              image: {description: 'An image with SageMaker''s serving contract. Without one, Trainyard''s worker serves the
                  model.', maxLength: 1024, pattern: ^\S+$, type: string}
              inferenceInstanceTypes:
                description: What it can be served on, best first. An endpoint that names no types tries these.
                items: {maxLength: 63, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$', type: string}
                maxItems: 16
                type: array
              job:
                description: The TrainingJob that made the model. It may since have been deleted.
                properties:
                  name: {description: Its name., maxLength: 253, type: string}
                  uid: {description: Its uid., maxLength: 64, type: string}
                required: [name]
                type: object
              metrics:
                additionalProperties: {maxLength: 128, type: string}
                description: The job's final metrics.
                maxProperties: 64
                type: object
              responseTypes:
                description: The media types that it answers with.
                items: {maxLength: 256, pattern: '^[!-~]+/[ -~]+$', type: string}
                maxItems: 16
                type: array
              transformInstanceTypes:
                description: What it can run on for batches. Trainyard only records them.
                items: {maxLength: 63, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$', type: string}
                maxItems: 16
                type: array
              version: {description: 'Its number in the group. The first is 1, and the highest is the newest.', maximum: 999999999,
                minimum: 1, type: integer}
            required: [group, version, artifacts]
            type: object
            x-kubernetes-validations:
            - {message: only the approval of a package can change; register a new version for anything else, rule: self.group
                == oldSelf.group && self.version == oldSelf.version && self.artifacts == oldSelf.artifacts && has(self.job)
                == has(oldSelf.job) && (!has(self.job) || self.job == oldSelf.job) && has(self.metrics) == has(oldSelf.metrics)
                && (!has(self.metrics) || self.metrics == oldSelf.metrics) && has(self.description) == has(oldSelf.description)
                && (!has(self.description) || self.description == oldSelf.description) && has(self.image) == has(oldSelf.image)
                && (!has(self.image) || self.image == oldSelf.image) && has(self.framework) == has(oldSelf.framework) && (!has(self.framework)
                || self.framework == oldSelf.framework) && has(self.frameworkVersion) == has(oldSelf.frameworkVersion) &&
                (!has(self.frameworkVersion) || self.frameworkVersion == oldSelf.frameworkVersion) && has(self.contentTypes)
                == has(oldSelf.contentTypes) && (!has(self.contentTypes) || self.contentTypes == oldSelf.contentTypes) &&
                has(self.responseTypes) == has(oldSelf.responseTypes) && (!has(self.responseTypes) || self.responseTypes ==
                oldSelf.responseTypes) && has(self.inferenceInstanceTypes) == has(oldSelf.inferenceInstanceTypes) && (!has(self.inferenceInstanceTypes)
                || self.inferenceInstanceTypes == oldSelf.inferenceInstanceTypes) && has(self.transformInstanceTypes) == has(oldSelf.transformInstanceTypes)
                && (!has(self.transformInstanceTypes) || self.transformInstanceTypes == oldSelf.transformInstanceTypes)}
          status:
            default: {}
            description: What a look at the artifacts found. Only the operator writes it.
            properties:
              biasReport:
                description: The values in the model's bias.json, if it has one.
                properties:
                  groups:
                    description: Each sensitive group, compared with all other rows.
                    items:
                      properties:
                        facet: {description: The sensitive column., type: string}
                        postTraining:
                          additionalProperties: {type: string}
                          description: Clarify's metrics of the predictions.
                          type: object
                        preTraining:
                          additionalProperties: {type: string}
                          description: Clarify's metrics of the labels.
                          type: object
                        value: {description: Its value or range., type: string}
                      type: object
                    type: array
                  omitted: {description: How many further groups are only in the file., type: integer}
                  outcome: {description: The label that counts as favourable., type: string}
                  summary: {description: The largest disparity between a group and the rest., type: string}
                type: object
              conditions:
                description: Ready, Reconciling and Stalled, for GitOps tools; Approved, for `kubectl wait`.
                items:
                  properties:
                    lastTransitionTime: {description: When status last changed., format: date-time, type: string}
                    message: {description: The status message while the condition holds., type: string}
                    reason: {description: The phase; after a failure its cause., type: string}
                    status: {description: True or False., type: string}
                    type: {description: The condition., type: string}
                  required: [type, status]
                  type: object
                type: array
                x-kubernetes-list-map-keys: [type]
                x-kubernetes-list-type: map
              digest:
                description: Of the names and contents of the model's files. An endpoint refuses files that have another.
                maxLength: 71
                type: string
                x-kubernetes-validations:
                - {message: the digest of a package never changes, rule: self == oldSelf}
              message: {description: 'One line on what the package waits for, or why it failed.', type: string}
              observedGeneration: {default: -1, description: The generation that this status describes; -1 until the operator
                  has seen it., type: integer}
              phase: {description: 'InProgress, Completed or Failed. Only a package that is Completed is served.', type: string}
              servingImage: {description: 'The image that serves it on a CPU, unless an endpoint names another.', type: string}
            type: object
        required: [spec]
        type: object
        x-kubernetes-validations:
        - {message: 'the name must be <group>-<version>, so that a group has each version once', rule: self.metadata.name.startsWith(self.spec.group
            + '-') && self.metadata.name.substring(size(self.spec.group) + 1) == string(self.spec.version)}
    selectableFields:
    - {jsonPath: .spec.group}
    - {jsonPath: .spec.approval}
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled, argocd.argoproj.io/sync-options: 'Prune=false,Delete=false'}
  name: trainingjobs.trainyard.dev
spec:
  group: trainyard.dev
  names:
    kind: TrainingJob
    listKind: TrainingJobList
    plural: trainingjobs
    shortNames: [tyj]
    singular: trainingjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - {jsonPath: .status.phase, name: Phase, type: string}
    - {jsonPath: .spec.nodes, name: Nodes, type: integer}
    - {jsonPath: .status.progress.summary, name: Progress, type: string}
    - {jsonPath: .status.restarts, name: Restarts, type: integer}
    - {jsonPath: .metadata.creationTimestamp, name: Age, type: date}
    - {jsonPath: .status.message, name: Message, priority: 1, type: string}
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A TrainingJob trains one model on one or more pods. All ranks start together, and after a fault they
          restart together in the same pods.
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: What runs, on what, with which data. Frozen once applied, except for runPolicy and while suspended.
            properties:
              checkpoints:
                description: What keeps /opt/ml/checkpoints. It outlives pods and the job, so a later job that names it resumes
                  from it. Without it each pod has its own folder, which lasts through restarts in place.
                properties:
                  claimName: {description: A PersistentVolumeClaim in the job's namespace. With several nodes it must be ReadWriteMany.,
                    maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
                  mountPath: {description: 'Another place for the folder, as an absolute path.', maxLength: 1024, pattern: ^/.+$,
                    type: string}
                  secretName: {description: 'A Secret for the uri, whose keys are the usual variables, such as AWS_ACCESS_KEY_ID,
                      AWS_ENDPOINT_URL or HF_TOKEN. Without it the pod''s cloud identity is used.', maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$',
                    type: string}
                  subPath: {description: A folder within the claim. The default is its root., maxLength: 1024, type: string}
                  uri: {description: 'An s3:// or gs:// prefix.', maxLength: 1024, pattern: '^(s3|gs)://.+$', type: string}
                type: object
                x-kubernetes-validations:
                - {message: set exactly one of uri and claimName, rule: has(self.uri) != has(self.claimName)}
                - {message: subPath needs claimName, rule: '!has(self.subPath) || has(self.claimName)'}
                - {message: secretName needs uri, rule: '!has(self.secretName) || has(self.uri)'}
              command:
                description: A command line, run as given once per pod, with MASTER_ADDR, MASTER_PORT, NNODES, NODE_RANK,
                  NPROC_PER_NODE and their PET_ forms set. No shell reads it, and $(NAME) is not expanded.
                items: {maxLength: 32768, type: string}
                maxItems: 1024
                minItems: 1
                type: array
              compiler:
                description: SageMaker Training Compiler. It selects the compiler's image, also when it is not enabled.
                properties:
                  debug: {default: false, description: Whether it leaves dumps in /opt/ml/output/data/compiler., type: boolean}
                  enabled: {default: true, description: Whether the model is compiled., type: boolean}
                type: object
              distribution:
                description: How the ranks are started.
                properties:
                  launcher:
                    description: What starts a script's ranks under Torchrun. The default, Image, is the image's torchrun.
                      Native is Trainyard's, which sets the same variables and saves an import of PyTorch at each start.
                    enum: [Image, Native]
                    type: string
                  modelParallel:
                    description: Cuts the worker's model into a pipeline. The ranks form replicas of `partitions` ranks each,
                      and the replicas train data-parallel. For a script under MPI or Torchrun it holds any parameters of
                      SageMaker's model parallel library, and becomes the hyperparameter mp_parameters.
                    properties:
                      microbatches: {description: The parts in which a replica's batch passes through the pipeline; more keep
                          more ranks busy. At most the worker's batch_size_per_gpu. The default is 1., maximum: 65536, minimum: 1,
                        type: integer}
                      partitions: {description: 'The parts of the model, one for each rank of a replica. It must divide nodes
                          times processesPerNode, and be at most the model''s number of layers.', maximum: 256, minimum: 1,
                        type: integer}
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  options:
                    description: Further flags for a script's torchrun or mpirun, such as [--tee, "3"].
                    items: {maxLength: 1024, type: string}
                    maxItems: 64
                    type: array
                  type:
                    description: Torchrun starts processesPerNode ranks in each pod, and is the default for a .py entryPoint,
                      a module and the worker. None starts one process per pod, and is the default for the rest. TorchXLA,
                      MPI and SMDataParallel start them as SageMaker's runners of those names do.
                    enum: [Torchrun, TorchXLA, MPI, SMDataParallel, None]
                    type: string
                type: object
              env:
                description: Variables, as on a container. They win over those that Trainyard sets.
                items:
                  properties:
                    name: {description: The variable's name., maxLength: 256, pattern: '^[ -<>-~]+$', type: string}
                    value: {description: 'Its value. As on a container, $(NAME) stands for an earlier variable.', maxLength: 32768,
                      type: string}
                    valueFrom:
                      description: Where the value comes from, in place of value.
                      maxProperties: 1
                      minProperties: 1
                      properties:
                        configMapKeyRef:
                          description: A key of a ConfigMap in the job's namespace.
                          properties:
                            key: {description: The key., maxLength: 253, type: string}
                            name: {description: The ConfigMap., maxLength: 253, type: string}
                            optional: {description: Start even if it is missing., type: boolean}
                          required: [name, key]
                          type: object
                        fieldRef:
                          description: A field of the pod.
                          properties:
                            apiVersion: {description: The version of the path., maxLength: 63, type: string}
                            fieldPath: {description: A path such as spec.nodeName., maxLength: 512, type: string}
                          required: [fieldPath]
                          type: object
                        resourceFieldRef:
                          description: A request or limit of a container.
                          properties:
                            containerName: {description: The container., maxLength: 63, type: string}
                            divisor: {description: The unit., maxLength: 32, x-kubernetes-int-or-string: true}
                            resource: {description: A path such as limits.memory., maxLength: 253, type: string}
                          required: [resource]
                          type: object
                        secretKeyRef:
                          description: A key of a Secret in the job's namespace.
                          properties:
                            key: {description: The key., maxLength: 253, type: string}
                            name: {description: The Secret., maxLength: 253, type: string}
                            optional: {description: Start even if it is missing., type: boolean}
                          required: [name, key]
                          type: object
                      type: object
                  required: [name]
                  type: object
                maxItems: 256
                type: array
              envFrom:
                description: ConfigMaps and Secrets whose keys become variables, as on a container.
                items:
                  properties:
                    configMapRef:
                      description: A ConfigMap in the job's namespace.
                      properties:
                        name: {description: The ConfigMap., maxLength: 253, type: string}
                        optional: {description: Start even if it is missing., type: boolean}
                      required: [name]
                      type: object
                    prefix: {description: Put before each name., maxLength: 256, type: string}
                    secretRef:
                      description: A Secret in the job's namespace.
                      properties:
                        name: {description: The Secret., maxLength: 253, type: string}
                        optional: {description: Start even if it is missing., type: boolean}
                      required: [name]
                      type: object
                  type: object
                maxItems: 32
                type: array
              experiment:
                description: What the run belongs to. It becomes labels of the job and its pods, to list and compare runs
                  by.
                properties:
                  displayName: {description: The label trainyard.dev/display-name., maxLength: 120, type: string}
                  name: {description: The label trainyard.dev/experiment., maxLength: 120, type: string}
                  trial: {description: The label trainyard.dev/trial., maxLength: 120, type: string}
                type: object
              framework:
                description: Chooses an AWS Deep Learning Container for the pod's processor, in place of image.
                properties:
                  name: {default: pytorch, description: 'The framework, such as pytorch or huggingface.', maxLength: 63, type: string}
                  pyVersion: {description: 'Python''s version, such as py312. It can be left out where there is only one.',
                    maxLength: 16, type: string}
                  region: {description: The AWS region whose registry is pulled from. The default is the chart's., maxLength: 32,
                    type: string}
                  transformersVersion: {description: 'The version of Transformers, for a Hugging Face image.', maxLength: 32,
                    type: string}
                  version: {description: 'PyTorch''s version, as text, such as "2.8" or "2.8.0".', maxLength: 32, type: string}
                type: object
              hyperparameters: {description: 'Any JSON values. They follow script.args as --name value, in Python''s spelling,
                  and become SM_HP_<NAME> and /opt/ml/input/config/hyperparameters.json.', type: object, x-kubernetes-preserve-unknown-fields: true}
              image: {description: The container image. The worker has a default; script and command need this or framework.,
                maxLength: 1024, pattern: ^\S+$, type: string}
              inputs:
                description: Data at /opt/ml/input/data/<name>, named by SM_CHANNEL_<NAME>. The worker reads the input named
                  "training", and its model.weights can point into another.
                items:
                  properties:
                    claimName: {description: 'A PersistentVolumeClaim in the job''s namespace, mounted read-only.', maxLength: 253,
                      pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
                    configMapName: {description: A ConfigMap in the job's namespace; each key becomes a file., maxLength: 253,
                      pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
                    contentType: {description: A media type for inputdataconfig.json. Trainyard does not read it., maxLength: 256,
                      type: string}
                    distribution:
                      description: FullyReplicated, the default, gives every pod all files. ShardedByKey gives each to one
                        pod.
                      enum: [FullyReplicated, ShardedByKey]
                      type: string
                    mountPath: {description: 'Another place to mount it, as an absolute path.', maxLength: 1024, pattern: ^/.+$,
                      type: string}
                    name: {description: The input's name., maxLength: 64, pattern: '^[A-Za-z0-9][-A-Za-z0-9_.]*$', type: string}
                    secretName: {description: 'A Secret for the uri, whose keys are the usual variables, such as AWS_ACCESS_KEY_ID,
                        AWS_ENDPOINT_URL or HF_TOKEN. Without it the pod''s cloud identity is used.', maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$',
                      type: string}
                    subPath: {description: A folder within the claim. The default is its root., maxLength: 1024, type: string}
                    uri: {description: 'An s3://, gs://, https:// or hf://repo[@revision] address, downloaded once for each
                        pod.', maxLength: 4096, pattern: '^(s3|gs|https?|hf)://.+$', type: string}
                  required: [name]
                  type: object
                  x-kubernetes-validations:
                  - {message: 'set exactly one of uri, claimName and configMapName', rule: '[has(self.uri), has(self.claimName),
                      has(self.configMapName)].exists_one(given, given)'}
                  - {message: subPath needs claimName, rule: '!has(self.subPath) || has(self.claimName)'}
                  - {message: secretName needs uri, rule: '!has(self.secretName) || has(self.uri)'}
                maxItems: 20
                type: array
                x-kubernetes-list-map-keys: [name]
                x-kubernetes-list-type: map
              instanceType: {description: 'An EC2 instance type such as ml.p4d.24xlarge; "ml." is optional. It fills in GPUs,
                  Neuron and EFA devices, CPU and memory requests, the node selector, tolerations and EFA''s variables.',
                maxLength: 63, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$', type: string}
              liveOutputs:
                description: Further folders, such as TensorBoard's, that are kept while the job runs and however it ends,
                  under <job>-<8 characters of its uid>/<name>.
                items:
                  properties:
                    claimName: {description: A PersistentVolumeClaim in the job's namespace. With several nodes it must be
                        ReadWriteMany., maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
                    mountPath: {description: Where the program writes it. The default is /opt/ml/output/<name>., maxLength: 1024,
                      pattern: ^/.+$, type: string}
                    name: {description: The folder's name., maxLength: 64, pattern: '^[A-Za-z0-9][-A-Za-z0-9_.]*$', type: string}
                    secretName: {description: 'A Secret for the uri, whose keys are the usual variables, such as AWS_ACCESS_KEY_ID,
                        AWS_ENDPOINT_URL or HF_TOKEN. Without it the pod''s cloud identity is used.', maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$',
                      type: string}
                    subPath: {description: A folder within the claim. The default is its root., maxLength: 1024, type: string}
                    uri: {description: 'An s3:// or gs:// prefix.', maxLength: 1024, pattern: '^(s3|gs)://.+$', type: string}
                  required: [name]
                  type: object
                  x-kubernetes-validations:
                  - {message: set exactly one of uri and claimName, rule: has(self.uri) != has(self.claimName)}
                  - {message: subPath needs claimName, rule: '!has(self.subPath) || has(self.claimName)'}
                  - {message: secretName needs uri, rule: '!has(self.secretName) || has(self.uri)'}
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys: [name]
                x-kubernetes-list-type: map
              metrics:
                description: Values to pick out of the program's output, for status.metrics. Those named step, totalSteps
                  and epoch feed status.progress instead.
                items:
                  properties:
                    name: {description: The metric's name., maxLength: 255, pattern: '^[ -<>-~]+$', type: string}
                    regex: {description: 'An RE2 expression, searched for in each line. Its first group is the value.', maxLength: 500,
                      minLength: 1, type: string}
                  required: [name, regex]
                  type: object
                maxItems: 40
                type: array
                x-kubernetes-list-map-keys: [name]
                x-kubernetes-list-type: map
              nodes: {default: 1, description: The number of pods., maximum: 4096, minimum: 1, type: integer}
              output:
                description: Where /opt/ml/model and /opt/ml/output/data are kept, under <job>-<8 characters of its uid>/output.
                  Without it they go when the pods go.
                properties:
                  claimName: {description: A PersistentVolumeClaim in the job's namespace. With several nodes it must be ReadWriteMany.,
                    maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
                  compression:
                    description: Gzip makes model.tar.gz and output.tar.gz, and is the default for a uri. None makes the folders
                      model and data, and is the default for a claim.
                    enum: [Gzip, None]
                    type: string
                  secretName: {description: 'A Secret for the uri, whose keys are the usual variables, such as AWS_ACCESS_KEY_ID,
                      AWS_ENDPOINT_URL or HF_TOKEN. Without it the pod''s cloud identity is used.', maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$',
                    type: string}
                  subPath: {description: A folder within the claim. The default is its root., maxLength: 1024, type: string}
                  uri: {description: 'An s3:// or gs:// prefix.', maxLength: 1024, pattern: '^(s3|gs)://.+$', type: string}
                type: object
                x-kubernetes-validations:
                - {message: set exactly one of uri and claimName, rule: has(self.uri) != has(self.claimName)}
                - {message: subPath needs claimName, rule: '!has(self.subPath) || has(self.claimName)'}
                - {message: secretName needs uri, rule: '!has(self.secretName) || has(self.uri)'}
              podTemplate:
                description: Merged into each pod last, as a strategic merge patch. The container is named "trainer".
                properties:
                  metadata:
                    description: Labels and annotations for the pods.
                    properties:
                      annotations:
                        additionalProperties: {maxLength: 32768, type: string}
                        description: Annotations to add.
                        maxProperties: 64
                        type: object
                      labels:
                        additionalProperties: {maxLength: 63, type: string}
                        description: Labels to add.
                        maxProperties: 64
                        type: object
                    type: object
                  spec: {description: Any part of a pod's spec; see `kubectl explain pod.spec`., type: object, x-kubernetes-preserve-unknown-fields: true}
                type: object
              processesPerNode: {description: 'The ranks in each pod. The default is the pod''s GPUs, else its Neuron cores,
                  else 1.', maximum: 1024, minimum: 1, type: integer}
              register:
                description: On success, the model becomes the next version of a group of ModelPackages.
                properties:
                  contentTypes:
                    description: The media types that the model takes. The default is application/json.
                    items: {maxLength: 256, pattern: '^[!-~]+/[ -~]+$', type: string}
                    maxItems: 16
                    type: array
                  description: {description: What an approver should know., maxLength: 1024, type: string}
                  framework: {description: 'The default follows from the job, such as PYTORCH.', maxLength: 63, minLength: 1,
                    type: string}
                  frameworkVersion: {description: 'The default follows from the job, such as "1.12".', maxLength: 32, minLength: 1,
                    type: string}
                  group: {description: The group. Its packages are named <group>-<version>., maxLength: 52, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$',
                    type: string}
                  image: {description: 'An image with SageMaker''s serving contract. The default is Trainyard''s worker, the
                      inference image for a PyTorch Deep Learning Container, or the job''s own image.', maxLength: 1024, pattern: ^\S+$,
                    type: string}
                  inferenceInstanceTypes:
                    description: What it can be served on, best first. An endpoint that names no types tries these.
                    items: {maxLength: 63, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$', type: string}
                    maxItems: 16
                    type: array
                  responseTypes:
                    description: The media types that it answers with. The default is application/json.
                    items: {maxLength: 256, pattern: '^[!-~]+/[ -~]+$', type: string}
                    maxItems: 16
                    type: array
                  transformInstanceTypes:
                    description: What it can run on for batches. Trainyard only records them.
                    items: {maxLength: 63, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$', type: string}
                    maxItems: 16
                    type: array
                required: [group]
                type: object
              resources:
                description: 'As on a container, for each pod. It wins over instanceType key by key, and a limit of 0 drops
                  that resource. Write fractions as text: "0.5" or 500m.'
                properties:
                  limits:
                    additionalProperties:
                      anyOf:
                      - {type: integer}
                      - {type: string}
                      maxLength: 32
                      minimum: 0
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: The most that a pod may use. Devices such as nvidia.com/gpu go here.
                    maxProperties: 32
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - {type: integer}
                      - {type: string}
                      maxLength: 32
                      minimum: 0
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: What the scheduler reserves for a pod.
                    maxProperties: 32
                    type: object
                type: object
              runPolicy:
                default: {}
                description: When the job runs, restarts and ends. It can be changed while the job runs.
                properties:
                  failOnExitCodes:
                    description: Exit codes of a rank that fail the job at once. For the worker 65 is always one.
                    items: {maximum: 255, minimum: 1, type: integer}
                    maxItems: 255
                    type: array
                  hangTimeoutSeconds: {description: An attempt in which no rank prints anything for this long has failed.
                      0 is off., maximum: 315360000, minimum: 0, type: integer}
                  maxRestarts: {default: 3, description: 'How often the group is restarted after a fault of the program before
                      the job fails. Restarts after a pod''s eviction or deletion, or the loss of a node, are free.', maximum: 10000,
                    minimum: 0, type: integer}
                  maxRuntimeSeconds: {description: 'After this long Running or Restarting, the ranks get SIGTERM and their
                      grace, and the job fails. 0 is off.', maximum: 315360000, minimum: 0, type: integer}
                  resetRestartsAfterSeconds: {description: An attempt that has run this long refills maxRestarts. 0 is off.,
                    maximum: 315360000, minimum: 0, type: integer}
                  startupTimeoutSeconds: {default: 1800, description: 'Pods that are not running by then are deleted and made
                      again, free of charge if they only lacked nodes or quota. Time in a queue does not count. 0 is off.',
                    maximum: 315360000, minimum: 0, type: integer}
                  suspend: {default: false, description: 'Stops the ranks with SIGTERM and their grace, and deletes the pods.
                      While it is set the whole spec can be edited. Clearing it starts the next attempt.', type: boolean}
                  ttlSecondsAfterFinished: {description: 'A job that has been finished this long is deleted, with its pods;
                      0 is at once. Under GitOps a deleted job comes back and runs again.', maximum: 315360000, minimum: 0,
                    type: integer}
                type: object
              scheduling:
                description: How the pods are placed together. Kueue is chosen by the job's label kueue.x-k8s.io/queue-name.
                properties:
                  gang:
                    description: The scheduler that places all pods or none. It must be installed.
                    enum: [Volcano, Coscheduling]
                    type: string
                  queue: {description: Volcano's queue., maxLength: 253, pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$', type: string}
                  topologyKey: {description: 'A node label whose value all pods share, or None. The default is topology.kubernetes.io/zone
                      for several pods with EFA devices, and otherwise None.', maxLength: 317, pattern: '^(([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$',
                    type: string}
                type: object
                x-kubernetes-validations:
                - {message: 'queue needs gang to be Volcano; for Kueue, label the job kueue.x-k8s.io/queue-name', rule: '!has(self.queue)
                    || size(self.queue) == 0 || has(self.gang) && self.gang == ''Volcano'''}
              scratch:
                description: Each pod's disk for downloads, and for what is waiting to be uploaded.
                properties:
                  size: {description: 'Its size, such as 30Gi.', maxLength: 32, pattern: '^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE])$',
                    type: string}
                  storageClassName: {description: The class of a volume that is made for the pod. Without it the node's own
                      disk is used., maxLength: 253, type: string}
                required: [size]
                type: object
              script:
                description: Your own program. Set exactly one of script, worker and command.
                properties:
                  args:
                    description: The program's arguments. No shell reads them, and $(NAME) is not expanded.
                    items: {maxLength: 32768, type: string}
                    maxItems: 1024
                    type: array
                  entryPoint: {description: 'The file to run, such as train.py, relative to the code folder.', maxLength: 1024,
                    minLength: 1, type: string}
                  module: {description: 'The Python module to run, such as pkg.train.', maxLength: 1024, pattern: '^[A-Za-z_][-A-Za-z0-9_.]*$',
                    type: string}
                  source:
                    description: The code, at /opt/ml/code. An archive is unpacked. Without it the code is in the image.
                    properties:
                      claimName: {description: 'A PersistentVolumeClaim in the job''s namespace, mounted read-only.', maxLength: 253,
                        pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
                      configMapName: {description: A ConfigMap in the job's namespace; each key becomes a file., maxLength: 253,
                        pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$', type: string}
                      secretName: {description: 'A Secret for the uri, whose keys are the usual variables, such as AWS_ACCESS_KEY_ID,
                          AWS_ENDPOINT_URL or HF_TOKEN. Without it the pod''s cloud identity is used.', maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$',
                        type: string}
                      subPath: {description: 'A folder or an archive within the claim, or the ConfigMap''s key of an archive.',
                        maxLength: 1024, type: string}
                      uri: {description: 'An s3://, gs://, https:// or hf://repo[@revision] address, downloaded once for each
                          pod.', maxLength: 4096, pattern: '^(s3|gs|https?|hf)://.+$', type: string}
                    type: object
                    x-kubernetes-validations:
                    - {message: 'set exactly one of uri, claimName and configMapName', rule: '[has(self.uri), has(self.claimName),
                        has(self.configMapName)].exists_one(given, given)'}
                    - {message: subPath needs claimName or configMapName, rule: '!has(self.subPath) || !has(self.uri)'}
                    - {message: secretName needs uri, rule: '!has(self.secretName) || has(self.uri)'}
                type: object
                x-kubernetes-validations:
                - {message: set exactly one of entryPoint and module, rule: has(self.entryPoint) != has(self.module)}
              serviceAccountName: {description: 'The pods'' service account, for its cloud identity. It needs no API permissions.',
                maxLength: 253, type: string}
              worker: {description: 'The configuration of Trainyard''s native trainer (model, dataset, train, evaluation).
                  The operator checks it before any pod exists; so does `kubectl train validate`.', type: object, x-kubernetes-preserve-unknown-fields: true}
            type: object
            x-kubernetes-validations:
            - {message: 'set exactly one of script, worker and command', rule: '[has(self.script), has(self.worker), has(self.command)].exists_one(given,
                given)'}
            - {message: 'script and command need an image, or a framework', rule: has(self.image) || has(self.framework) ||
                has(self.compiler) || has(self.worker)}
            - {message: 'register needs an output, or the model would go with the pods', rule: '!has(self.register) || has(self.output)'}
            - {message: 'Unsupported entry point type for torch_distributed: Torchrun needs a .py entryPoint or a module;
                set distribution.type to None to run this one once per pod', rule: '!has(self.distribution) || !has(self.distribution.type)
                || self.distribution.type != ''Torchrun'' || !has(self.script) || !has(self.script.entryPoint) || self.script.entryPoint.endsWith(''.py'')'}
            - {message: 'nodes is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.nodes)
                ? has(oldSelf.nodes) && self.nodes == oldSelf.nodes : !has(oldSelf.nodes)) || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'instanceType is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it',
              rule: '(has(self.instanceType) ? has(oldSelf.instanceType) && self.instanceType == oldSelf.instanceType : !has(oldSelf.instanceType))
                || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'resources is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.resources)
                ? has(oldSelf.resources) && self.resources == oldSelf.resources : !has(oldSelf.resources)) || self.runPolicy.suspend
                || oldSelf.runPolicy.suspend'}
            - {message: 'processesPerNode is frozen once applied, like all but runPolicy; set runPolicy.suspend to change
                it', rule: '(has(self.processesPerNode) ? has(oldSelf.processesPerNode) && self.processesPerNode == oldSelf.processesPerNode
                : !has(oldSelf.processesPerNode)) || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'image is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.image)
                ? has(oldSelf.image) && self.image == oldSelf.image : !has(oldSelf.image)) || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'script is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.script)
                ? has(oldSelf.script) && self.script == oldSelf.script : !has(oldSelf.script)) || self.runPolicy.suspend ||
                oldSelf.runPolicy.suspend'}
            - {message: 'worker is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.worker)
                ? has(oldSelf.worker) && self.worker == oldSelf.worker : !has(oldSelf.worker)) || self.runPolicy.suspend ||
                oldSelf.runPolicy.suspend'}
            - {message: 'command is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.command)
                ? has(oldSelf.command) && self.command == oldSelf.command : !has(oldSelf.command)) || self.runPolicy.suspend
                || oldSelf.runPolicy.suspend'}
            - {message: 'distribution is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it',
              rule: '(has(self.distribution) ? has(oldSelf.distribution) && self.distribution == oldSelf.distribution : !has(oldSelf.distribution))
                || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'env is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.env)
                ? has(oldSelf.env) && self.env == oldSelf.env : !has(oldSelf.env)) || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'envFrom is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.envFrom)
                ? has(oldSelf.envFrom) && self.envFrom == oldSelf.envFrom : !has(oldSelf.envFrom)) || self.runPolicy.suspend
                || oldSelf.runPolicy.suspend'}
            - {message: 'serviceAccountName is frozen once applied, like all but runPolicy; set runPolicy.suspend to change
                it', rule: '(has(self.serviceAccountName) ? has(oldSelf.serviceAccountName) && self.serviceAccountName ==
                oldSelf.serviceAccountName : !has(oldSelf.serviceAccountName)) || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'inputs is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.inputs)
                ? has(oldSelf.inputs) && self.inputs == oldSelf.inputs : !has(oldSelf.inputs)) || self.runPolicy.suspend ||
                oldSelf.runPolicy.suspend'}
            - {message: 'output is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.output)
                ? has(oldSelf.output) && self.output == oldSelf.output : !has(oldSelf.output)) || self.runPolicy.suspend ||
                oldSelf.runPolicy.suspend'}
            - {message: 'checkpoints is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it',
              rule: '(has(self.checkpoints) ? has(oldSelf.checkpoints) && self.checkpoints == oldSelf.checkpoints : !has(oldSelf.checkpoints))
                || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'metrics is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.metrics)
                ? has(oldSelf.metrics) && self.metrics == oldSelf.metrics : !has(oldSelf.metrics)) || self.runPolicy.suspend
                || oldSelf.runPolicy.suspend'}
            - {message: 'scheduling is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.scheduling)
                ? has(oldSelf.scheduling) && self.scheduling == oldSelf.scheduling : !has(oldSelf.scheduling)) || self.runPolicy.suspend
                || oldSelf.runPolicy.suspend'}
            - {message: 'podTemplate is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it',
              rule: '(has(self.podTemplate) ? has(oldSelf.podTemplate) && self.podTemplate == oldSelf.podTemplate : !has(oldSelf.podTemplate))
                || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'framework is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.framework)
                ? has(oldSelf.framework) && self.framework == oldSelf.framework : !has(oldSelf.framework)) || self.runPolicy.suspend
                || oldSelf.runPolicy.suspend'}
            - {message: 'compiler is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.compiler)
                ? has(oldSelf.compiler) && self.compiler == oldSelf.compiler : !has(oldSelf.compiler)) || self.runPolicy.suspend
                || oldSelf.runPolicy.suspend'}
            - {message: 'hyperparameters is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it',
              rule: '(has(self.hyperparameters) ? has(oldSelf.hyperparameters) && self.hyperparameters == oldSelf.hyperparameters
                : !has(oldSelf.hyperparameters)) || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'liveOutputs is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it',
              rule: '(has(self.liveOutputs) ? has(oldSelf.liveOutputs) && self.liveOutputs == oldSelf.liveOutputs : !has(oldSelf.liveOutputs))
                || self.runPolicy.suspend || oldSelf.runPolicy.suspend'}
            - {message: 'scratch is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.scratch)
                ? has(oldSelf.scratch) && self.scratch == oldSelf.scratch : !has(oldSelf.scratch)) || self.runPolicy.suspend
                || oldSelf.runPolicy.suspend'}
            - {message: 'experiment is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.experiment)
                ? has(oldSelf.experiment) && self.experiment == oldSelf.experiment : !has(oldSelf.experiment)) || self.runPolicy.suspend
                || oldSelf.runPolicy.suspend'}
            - {message: 'register is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it', rule: '(has(self.register)
                ? has(oldSelf.register) && self.register == oldSelf.register : !has(oldSelf.register)) || self.runPolicy.suspend
                || oldSelf.runPolicy.suspend'}
          status:
            default: {}
            description: How the job is going. Only the operator writes it.
            properties:
              attempt: {description: The current start of all ranks together. The first is 1., type: integer}
              completionTime: {description: When the job succeeded or failed., format: date-time, type: string}
              conditions:
                description: Ready, Reconciling and Stalled, for GitOps tools; Suspended, Succeeded and Failed, for `kubectl
                  wait`. All follow from the phase.
                items:
                  properties:
                    lastTransitionTime: {description: When status last changed., format: date-time, type: string}
                    message: {description: The status message while the condition holds., type: string}
                    reason: {description: The phase; for a failed job its cause., type: string}
                    status: {description: True or False., type: string}
                    type: {description: The condition., type: string}
                  required: [type, status]
                  type: object
                type: array
                x-kubernetes-list-map-keys: [type]
                x-kubernetes-list-type: map
              failures:
                description: What ended the last few attempts, newest last.
                items:
                  properties:
                    attempt: {description: The attempt that it ended., type: integer}
                    exitCode: {description: The rank's own exit code; 128 + n after signal n., type: integer}
                    fatal: {description: Another attempt would have failed in the same way., type: boolean}
                    faultTime: {description: 'When the fault itself came, as far as is known. For a hang, the last output.',
                      format: date-time, type: string}
                    logTail: {description: The last lines of output., type: string}
                    message: {description: The cause in one line., type: string}
                    node: {description: The pod's node., type: string}
                    pod: {description: Its pod., type: string}
                    rank: {description: The rank that failed; counted across all pods., type: integer}
                    reason: {description: 'Disrupted or NoCapacity, which are free of charge; OutOfMemory, ProgramError, Hang,
                        ConnectionError or StartupTimeout.', type: string}
                    recoveryMilliseconds: {description: From then until the next attempt started., type: integer}
                    time: {description: When that attempt was over., format: date-time, type: string}
                  type: object
                type: array
              group: {description: 'The name of the latest group of pods, and of its Workload or PodGroup.', type: string}
              members:
                description: The names of the attempt's pods, by node rank. Empty once the group is released.
                items: {type: string}
                type: array
              message: {description: 'One line on what the job waits for, or why it failed.', type: string}
              metrics:
                additionalProperties: {type: string}
                description: The latest value of each metric, from the lowest node rank that prints it.
                type: object
              modelArtifacts: {description: 'Where the model of a job that succeeded is, as a uri or as pvc://<claim>/<path>.',
                type: string}
              modelPackage: {description: The ModelPackage that spec.register has made., type: string}
              nodesDone:
                description: The node ranks whose pods have finished their part of the attempt and exited.
                items: {type: integer}
                type: array
              observedGeneration: {default: -1, description: The generation that this status describes; -1 until the operator
                  has seen the job., type: integer}
              phase: {description: 'Queued, Pending, Running, Restarting, Suspended, Succeeded or Failed. The last two are
                  final.', type: string}
              priorRuntimeSeconds: {description: The time charged to runPolicy.maxRuntimeSeconds before `since`., type: integer}
              progress:
                description: How far training has come, from the metrics named epoch, step and totalSteps.
                properties:
                  epoch: {description: The current epoch., type: integer}
                  etaSeconds: {description: The time left at the current rate., type: integer}
                  step: {description: The latest step., type: integer}
                  summary: {description: The same in a few characters., type: string}
                  totalSteps: {description: The steps of the whole run., type: integer}
                type: object
              resolved:
                description: What was settled when the job began or was resumed, so that an operator upgrade cannot change
                  it.
                properties:
                  gang: {description: The group's gang scheduler., type: string}
                  image: {description: The trainer's image., type: string}
                  kueuePriority: {description: Its priority class there., type: string}
                  kueueQueue: {description: The Kueue queue that the group joined., type: string}
                  processesPerNode: {description: The ranks in each pod., type: integer}
                  runImage: {description: The image with which kubectl train download reads the model., type: string}
                  specDigest: {description: Of the spec that the pods were made from., type: string}
                type: object
              restarts: {description: The restarts charged to runPolicy.maxRestarts., type: integer}
              restartsByReason:
                additionalProperties: {type: integer}
                description: All restarts so far, free ones included.
                type: object
              secondsByPhase:
                additionalProperties: {type: integer}
                description: The time in each phase before `since`. From a fault on it counts as Restarting.
                type: object
              since: {description: 'When the phase, the attempt or the group last changed. The timeouts count from it.', format: date-time,
                type: string}
              startTime: {description: When the first attempt began to run., format: date-time, type: string}
              stopping: {description: 'The attempt was told to stop for a suspension or the time limit. It ends free of charge,
                  even if that is taken back.', type: boolean}
              uploading: {description: 'Training is done, and the output is going up. Suspension and the time limit wait for
                  that.', type: boolean}
            type: object
            x-kubernetes-map-type: atomic
        required: [spec]
        type: object
        x-kubernetes-validations:
        - {message: 'the name becomes a host name, so it takes at most 58 lower-case letters, digits and dashes, starts with
            a letter and does not end with a dash', rule: 'self.metadata.name.matches(''^[a-z]([-a-z0-9]{0,56}[a-z0-9])?$'')'}
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainyard-operator
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0}
rules:
- apiGroups: ['']
  resources: [nodes]
  verbs: [list, watch]
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [trainyard.dev]
  resources: [trainingjobs]
  verbs: [list, watch, patch, delete]
- apiGroups: [trainyard.dev]
  resources: [modelpackages]
  verbs: [list, watch, create]
- apiGroups: [trainyard.dev]
  resources: [modelendpoints]
  verbs: [list, watch]
- apiGroups: [trainyard.dev]
  resources: [trainingjobs/status, trainingjobs/finalizers, modelpackages/status, modelpackages/finalizers, modelendpoints/status,
    modelendpoints/finalizers]
  verbs: [update]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list, watch, create, update, patch]
- apiGroups: ['']
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: ['']
  resources: [services]
  verbs: [get, list, watch, create]
- apiGroups: ['']
  resources: [events]
  verbs: [create, list]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [create]
- apiGroups: [kueue.x-k8s.io]
  resources: [workloads]
  verbs: [get, delete]
- apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io]
  resources: [podgroups]
  verbs: [get, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainyard-edit
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0, rbac.authorization.k8s.io/aggregate-to-edit: 'true'}
rules:
- apiGroups: [trainyard.dev]
  resources: [trainingjobs, modelpackages, modelendpoints]
  verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainyard-view
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0, rbac.authorization.k8s.io/aggregate-to-view: 'true'}
rules:
- apiGroups: [trainyard.dev]
  resources: [trainingjobs, modelpackages, modelendpoints]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trainyard-operator
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: trainyard-operator}
subjects:
- {kind: ServiceAccount, name: trainyard-operator, namespace: trainyard-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: trainyard-operator
  namespace: trainyard-system
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0}
rules:
- apiGroups: ['']
  resources: [secrets]
  verbs: [create]
- apiGroups: ['']
  resources: [secrets, services]
  resourceNames: [trainyard-operator]
  verbs: [get]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [trainyard-operator]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: trainyard-operator
  namespace: trainyard-system
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: trainyard-operator}
subjects:
- {kind: ServiceAccount, name: trainyard-operator, namespace: trainyard-system}
---
apiVersion: v1
kind: Service
metadata:
  name: trainyard-operator
  namespace: trainyard-system
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0}
spec:
  selector: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard}
  ports:
  - {name: https, port: 443, targetPort: https}
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainyard-operator
  namespace: trainyard-system
  labels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard, app.kubernetes.io/version: 0.1.0}
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: trainyard, app.kubernetes.io/name: trainyard, app.kubernetes.io/version: 0.1.0}
      annotations: {checksum/job-defaults: 102acfe4367ad70d71009ea7386bbfb668b4dc8daaea19ff5f55041631ec0d5d, checksum/image-catalog: c95efd2da1dc850e9124d995605123d0751143c4d23e93b4adc879453afecda3}
    spec:
      serviceAccountName: trainyard-operator
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app.kubernetes.io/name: trainyard, app.kubernetes.io/instance: trainyard}
        matchLabelKeys: [pod-template-hash]
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: operator
        image: localhost/trainyard-operator:0.1.0
        imagePullPolicy: IfNotPresent
        args: [--namespace=trainyard-system, --service=trainyard-operator, --secret=trainyard-operator, --lease=trainyard-operator,
          --lease-seconds=15, --replica=$(POD_NAME), --port=8443, --run-image=$(RUN_IMAGE), --worker-image=$(WORKER_IMAGE),
          --cuda-worker-image=$(CUDA_WORKER_IMAGE), --image-pull-policy=IfNotPresent, --job-defaults=/etc/trainyard/job-defaults.yaml,
          --image-catalog=/etc/trainyard/image-catalog.yaml, --log-tail=true, --network-policies=false, --lost-node-seconds=15,
          --log-level=info, --log-format=text, --metrics-port=8080]
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        - {name: RUN_IMAGE, value: 'localhost/trainyard-operator:0.1.0'}
        - {name: WORKER_IMAGE, value: 'localhost/trainyard-worker:0.1.0'}
        - {name: CUDA_WORKER_IMAGE, value: 'localhost/trainyard-worker-cuda:0.1.0'}
        ports:
        - {name: https, containerPort: 8443}
        - {name: metrics, containerPort: 8080}
        readinessProbe:
          httpGet: {scheme: HTTPS, port: https, path: /readyz}
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 3
        livenessProbe:
          httpGet: {scheme: HTTPS, port: https, path: /healthz}
          periodSeconds: 20
          timeoutSeconds: 10
          failureThreshold: 6
        resources:
          limits: {memory: 512Mi}
          requests: {cpu: 50m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {name: settings, mountPath: /etc/trainyard, readOnly: true}
      volumes:
      - name: settings
        configMap: {name: trainyard-operator}

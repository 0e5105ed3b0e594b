# The one source of the schema, its defaults and its descriptions: kubectl-train checks manifests against this file.
# The CEL rules are repeated in operator/api/rules.cc, and tests/cluster/test_api.py holds the two together.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trainingjobs.trainyard.dev
spec:
  group: trainyard.dev
  scope: Namespaced
  names:
    kind: TrainingJob
    listKind: TrainingJobList
    plural: trainingjobs
    singular: trainingjob
    shortNames: [tyj]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Nodes, type: integer, jsonPath: .spec.nodes}
        - {name: Progress, type: string, jsonPath: .status.progress.summary}
        - {name: Restarts, type: integer, jsonPath: .status.restarts}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
      schema:
        openAPIV3Schema:
          description: >-
            A TrainingJob trains one model on one or more pods. All ranks start together, and after a fault they
            restart together in the same pods.
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,56}[a-z0-9])?$')
              message: >-
                the name becomes a host name, so it takes at most 58 lower-case letters, digits and dashes, starts
                with a letter and does not end with a dash
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: What runs, on what, with which data. Frozen once applied, except for runPolicy and while suspended.
              type: object
              x-kubernetes-validations:
                - rule: "[has(self.script), has(self.worker), has(self.command)].exists_one(given, given)"
                  message: set exactly one of script, worker and command
                - rule: has(self.image) || has(self.framework) || has(self.compiler) || has(self.worker)
                  message: script and command need an image, or a framework
                - rule: "!has(self.register) || has(self.output)"
                  message: register needs an output, or the model would go with the pods
                - rule: >-
                    !has(self.distribution) || !has(self.distribution.type) || self.distribution.type != 'Torchrun' ||
                    !has(self.script) || !has(self.script.entryPoint) || self.script.entryPoint.endsWith('.py')
                  message: >-
                    Unsupported entry point type for torch_distributed: Torchrun needs a .py entryPoint or a module;
                    set distribution.type to None to run this one once per pod
                # These run at each write of the status too, and each mention of a field is costly. So what is most often
                # true comes first.
                - rule: >-
                    (has(self.nodes) ? has(oldSelf.nodes) && self.nodes == oldSelf.nodes : !has(oldSelf.nodes)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: nodes is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.instanceType) ? has(oldSelf.instanceType) && self.instanceType == oldSelf.instanceType : !has(oldSelf.instanceType)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: instanceType is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.resources) ? has(oldSelf.resources) && self.resources == oldSelf.resources : !has(oldSelf.resources)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: resources is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.processesPerNode) ? has(oldSelf.processesPerNode) && self.processesPerNode == oldSelf.processesPerNode : !has(oldSelf.processesPerNode)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: processesPerNode is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.image) ? has(oldSelf.image) && self.image == oldSelf.image : !has(oldSelf.image)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: image is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.script) ? has(oldSelf.script) && self.script == oldSelf.script : !has(oldSelf.script)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: script is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.worker) ? has(oldSelf.worker) && self.worker == oldSelf.worker : !has(oldSelf.worker)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: worker is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.command) ? has(oldSelf.command) && self.command == oldSelf.command : !has(oldSelf.command)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: command is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.distribution) ? has(oldSelf.distribution) && self.distribution == oldSelf.distribution : !has(oldSelf.distribution)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: distribution is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.env) ? has(oldSelf.env) && self.env == oldSelf.env : !has(oldSelf.env)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: env is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.envFrom) ? has(oldSelf.envFrom) && self.envFrom == oldSelf.envFrom : !has(oldSelf.envFrom)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: envFrom is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.serviceAccountName) ? has(oldSelf.serviceAccountName) && self.serviceAccountName == oldSelf.serviceAccountName : !has(oldSelf.serviceAccountName)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: serviceAccountName is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.inputs) ? has(oldSelf.inputs) && self.inputs == oldSelf.inputs : !has(oldSelf.inputs)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: inputs is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.output) ? has(oldSelf.output) && self.output == oldSelf.output : !has(oldSelf.output)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: output is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.checkpoints) ? has(oldSelf.checkpoints) && self.checkpoints == oldSelf.checkpoints : !has(oldSelf.checkpoints)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: checkpoints is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.metrics) ? has(oldSelf.metrics) && self.metrics == oldSelf.metrics : !has(oldSelf.metrics)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: metrics is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.scheduling) ? has(oldSelf.scheduling) && self.scheduling == oldSelf.scheduling : !has(oldSelf.scheduling)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: scheduling is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.podTemplate) ? has(oldSelf.podTemplate) && self.podTemplate == oldSelf.podTemplate : !has(oldSelf.podTemplate)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: podTemplate is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.framework) ? has(oldSelf.framework) && self.framework == oldSelf.framework : !has(oldSelf.framework)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: framework is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.compiler) ? has(oldSelf.compiler) && self.compiler == oldSelf.compiler : !has(oldSelf.compiler)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: compiler is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.hyperparameters) ? has(oldSelf.hyperparameters) && self.hyperparameters == oldSelf.hyperparameters : !has(oldSelf.hyperparameters)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: hyperparameters is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.liveOutputs) ? has(oldSelf.liveOutputs) && self.liveOutputs == oldSelf.liveOutputs : !has(oldSelf.liveOutputs)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: liveOutputs is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.scratch) ? has(oldSelf.scratch) && self.scratch == oldSelf.scratch : !has(oldSelf.scratch)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: scratch is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.experiment) ? has(oldSelf.experiment) && self.experiment == oldSelf.experiment : !has(oldSelf.experiment)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: experiment is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
                - rule: >-
                    (has(self.register) ? has(oldSelf.register) && self.register == oldSelf.register : !has(oldSelf.register)) ||
                    self.runPolicy.suspend || oldSelf.runPolicy.suspend
                  message: register is frozen once applied, like all but runPolicy; set runPolicy.suspend to change it
              properties:
                nodes:
                  description: The number of pods.
                  type: integer
                  minimum: 1
                  maximum: 4096
                  default: 1
                instanceType:
                  description: >-
                    An EC2 instance type such as ml.p4d.24xlarge; "ml." is optional. It fills in GPUs, Neuron and EFA
                    devices, CPU and memory requests, the node selector, tolerations and EFA's variables.
                  type: string
                  maxLength: 63
                  pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'
                resources:
                  description: >-
                    As on a container, for each pod. It wins over instanceType key by key, and a limit of 0 drops that
                    resource. Write fractions as text: "0.5" or 500m.
                  type: object
                  properties:
                    limits:
                      description: The most that a pod may use. Devices such as nvidia.com/gpu go here.
                      type: object
                      maxProperties: 32
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf: [{type: integer}, {type: string}]
                        maxLength: 32
                        minimum: 0
                        pattern: '^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$'
                    requests:
                      description: What the scheduler reserves for a pod.
                      type: object
                      maxProperties: 32
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf: [{type: integer}, {type: string}]
                        maxLength: 32
                        minimum: 0
                        pattern: '^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$'
                processesPerNode:
                  description: The ranks in each pod. The default is the pod's GPUs, else its Neuron cores, else 1.
                  type: integer
                  minimum: 1
                  maximum: 1024
                image:
                  description: The container image. The worker has a default; script and command need this or framework.
                  type: string
                  maxLength: 1024
                  pattern: '^\S+$'
                framework:
                  description: Chooses an AWS Deep Learning Container for the pod's processor, in place of image.
                  type: object
                  properties:
                    name:
                      description: The framework, such as pytorch or huggingface.
                      type: string
                      maxLength: 63
                      default: pytorch
                    version:
                      description: PyTorch's version, as text, such as "2.8" or "2.8.0".
                      type: string
                      maxLength: 32
                    pyVersion:
                      description: Python's version, such as py312. It can be left out where there is only one.
                      type: string
                      maxLength: 16
                    transformersVersion:
                      description: The version of Transformers, for a Hugging Face image.
                      type: string
                      maxLength: 32
                    region:
                      description: The AWS region whose registry is pulled from. The default is the chart's.
                      type: string
                      maxLength: 32
                compiler:
                  description: SageMaker Training Compiler. It selects the compiler's image, also when it is not enabled.
                  type: object
                  properties:
                    enabled: {description: Whether the model is compiled., type: boolean, default: true}
                    debug: {description: Whether it leaves dumps in /opt/ml/output/data/compiler., type: boolean, default: false}
                script:
                  description: Your own program. Set exactly one of script, worker and command.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.entryPoint) != has(self.module)
                      message: set exactly one of entryPoint and module
                  properties:
                    entryPoint:
                      description: The file to run, such as train.py, relative to the code folder.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    module:
                      description: The Python module to run, such as pkg.train.
                      type: string
                      maxLength: 1024
                      pattern: '^[A-Za-z_][-A-Za-z0-9_.]*$'
                    args:
                      description: The program's arguments. No shell reads them, and $(NAME) is not expanded.
                      type: array
                      maxItems: 1024
                      items: {type: string, maxLength: 32768}
                    source:
                      description: The code, at /opt/ml/code. An archive is unpacked. Without it the code is in the image.
                      type: object
                      x-kubernetes-validations:
                        - rule: "[has(self.uri), has(self.claimName), has(self.configMapName)].exists_one(given, given)"
                          message: set exactly one of uri, claimName and configMapName
                        - rule: "!has(self.subPath) || !has(self.uri)"
                          message: subPath needs claimName or configMapName
                        - rule: "!has(self.secretName) || has(self.uri)"
                          message: secretName needs uri
                      properties:
                        uri:
                          description: An s3://, gs://, https:// or hf://repo[@revision] address, downloaded once for each pod.
                          type: string
                          maxLength: 4096
                          pattern: '^(s3|gs|https?|hf)://.+$'
                        secretName:
                          description: >-
                            A Secret for the uri, whose keys are the usual variables, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL
                            or HF_TOKEN. Without it the pod's cloud identity is used.
                          type: string
                          maxLength: 253
                          pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                        claimName:
                          description: A PersistentVolumeClaim in the job's namespace, mounted read-only.
                          type: string
                          maxLength: 253
                          pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                        subPath:
                          description: A folder or an archive within the claim, or the ConfigMap's key of an archive.
                          type: string
                          maxLength: 1024
                        configMapName:
                          description: A ConfigMap in the job's namespace; each key becomes a file.
                          type: string
                          maxLength: 253
                          pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                worker:
                  description: >-
                    The configuration of Trainyard's native trainer (model, dataset, train, evaluation). The operator
                    checks it before any pod exists; so does `kubectl train validate`.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                command:
                  description: >-
                    A command line, run as given once per pod, with MASTER_ADDR, MASTER_PORT, NNODES, NODE_RANK,
                    NPROC_PER_NODE and their PET_ forms set. No shell reads it, and $(NAME) is not expanded.
                  type: array
                  minItems: 1
                  maxItems: 1024
                  items: {type: string, maxLength: 32768}
                distribution:
                  description: How the ranks are started.
                  type: object
                  properties:
                    type:
                      description: >-
                        Torchrun starts processesPerNode ranks in each pod, and is the default for a .py entryPoint, a
                        module and the worker. None starts one process per pod, and is the default for the rest.
                        TorchXLA, MPI and SMDataParallel start them as SageMaker's runners of those names do.
                      type: string
                      enum: [Torchrun, TorchXLA, MPI, SMDataParallel, None]
                    launcher:
                      description: >-
                        What starts a script's ranks under Torchrun. The default, Image, is the image's torchrun. Native
                        is Trainyard's, which sets the same variables and saves an import of PyTorch at each start.
                      type: string
                      enum: [Image, Native]
                    options:
                      description: Further flags for a script's torchrun or mpirun, such as [--tee, "3"].
                      type: array
                      maxItems: 64
                      items: {type: string, maxLength: 1024}
                    modelParallel:
                      description: >-
                        Cuts the worker's model into a pipeline. The ranks form replicas of `partitions` ranks each,
                        and the replicas train data-parallel. For a script under MPI or Torchrun it holds any parameters
                        of SageMaker's model parallel library, and becomes the hyperparameter mp_parameters.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        partitions:
                          description: >-
                            The parts of the model, one for each rank of a replica. It must divide nodes times
                            processesPerNode, and be at most the model's number of layers.
                          type: integer
                          minimum: 1
                          maximum: 256
                        microbatches:
                          description: >-
                            The parts in which a replica's batch passes through the pipeline; more keep more ranks
                            busy. At most the worker's batch_size_per_gpu. The default is 1.
                          type: integer
                          minimum: 1
                          maximum: 65536
                env:
                  description: Variables, as on a container. They win over those that Trainyard sets.
                  type: array
                  maxItems: 256
                  items:
                    type: object
                    required: [name]
                    properties:
                      name:
                        description: The variable's name.
                        type: string
                        maxLength: 256
                        pattern: '^[ -<>-~]+$'
                      value:
                        description: Its value. As on a container, $(NAME) stands for an earlier variable.
                        type: string
                        maxLength: 32768
                      valueFrom:
                        description: Where the value comes from, in place of value.
                        type: object
                        minProperties: 1
                        maxProperties: 1
                        properties:
                          secretKeyRef:
                            description: A key of a Secret in the job's namespace.
                            type: object
                            required: [name, key]
                            properties:
                              name: {description: The Secret., type: string, maxLength: 253}
                              key: {description: The key., type: string, maxLength: 253}
                              optional: {description: Start even if it is missing., type: boolean}
                          configMapKeyRef:
                            description: A key of a ConfigMap in the job's namespace.
                            type: object
                            required: [name, key]
                            properties:
                              name: {description: The ConfigMap., type: string, maxLength: 253}
                              key: {description: The key., type: string, maxLength: 253}
                              optional: {description: Start even if it is missing., type: boolean}
                          fieldRef:
                            description: A field of the pod.
                            type: object
                            required: [fieldPath]
                            properties:
                              apiVersion: {description: The version of the path., type: string, maxLength: 63}
                              fieldPath: {description: A path such as spec.nodeName., type: string, maxLength: 512}
                          resourceFieldRef:
                            description: A request or limit of a container.
                            type: object
                            required: [resource]
                            properties:
                              containerName: {description: The container., type: string, maxLength: 63}
                              resource: {description: A path such as limits.memory., type: string, maxLength: 253}
                              divisor: {description: The unit., x-kubernetes-int-or-string: true, maxLength: 32}
                envFrom:
                  description: ConfigMaps and Secrets whose keys become variables, as on a container.
                  type: array
                  maxItems: 32
                  items:
                    type: object
                    properties:
                      prefix: {description: Put before each name., type: string, maxLength: 256}
                      configMapRef:
                        description: A ConfigMap in the job's namespace.
                        type: object
                        required: [name]
                        properties:
                          name: {description: The ConfigMap., type: string, maxLength: 253}
                          optional: {description: Start even if it is missing., type: boolean}
                      secretRef:
                        description: A Secret in the job's namespace.
                        type: object
                        required: [name]
                        properties:
                          name: {description: The Secret., type: string, maxLength: 253}
                          optional: {description: Start even if it is missing., type: boolean}
                serviceAccountName:
                  description: The pods' service account, for its cloud identity. It needs no API permissions.
                  type: string
                  maxLength: 253
                inputs:
                  description: >-
                    Data at /opt/ml/input/data/<name>, named by SM_CHANNEL_<NAME>. The worker
                    reads the input named "training", and its model.weights can point into another.
                  type: array
                  maxItems: 20
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    x-kubernetes-validations:
                      - rule: "[has(self.uri), has(self.claimName), has(self.configMapName)].exists_one(given, given)"
                        message: set exactly one of uri, claimName and configMapName
                      - rule: "!has(self.subPath) || has(self.claimName)"
                        message: subPath needs claimName
                      - rule: "!has(self.secretName) || has(self.uri)"
                        message: secretName needs uri
                    properties:
                      uri:
                        description: An s3://, gs://, https:// or hf://repo[@revision] address, downloaded once for each pod.
                        type: string
                        maxLength: 4096
                        pattern: '^(s3|gs|https?|hf)://.+$'
                      secretName:
                        description: >-
                          A Secret for the uri, whose keys are the usual variables, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL
                          or HF_TOKEN. Without it the pod's cloud identity is used.
                        type: string
                        maxLength: 253
                        pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                      distribution:
                        description: FullyReplicated, the default, gives every pod all files. ShardedByKey gives each to one pod.
                        type: string
                        enum: [FullyReplicated, ShardedByKey]
                      contentType:
                        description: A media type for inputdataconfig.json. Trainyard does not read it.
                        type: string
                        maxLength: 256
                      name:
                        description: The input's name.
                        type: string
                        maxLength: 64
                        pattern: '^[A-Za-z0-9][-A-Za-z0-9_.]*$'
                      mountPath:
                        description: Another place to mount it, as an absolute path.
                        type: string
                        maxLength: 1024
                        pattern: '^/.+$'
                      claimName:
                        description: A PersistentVolumeClaim in the job's namespace, mounted read-only.
                        type: string
                        maxLength: 253
                        pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                      subPath:
                        description: A folder within the claim. The default is its root.
                        type: string
                        maxLength: 1024
                      configMapName:
                        description: A ConfigMap in the job's namespace; each key becomes a file.
                        type: string
                        maxLength: 253
                        pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                output:
                  description: >-
                    Where /opt/ml/model and /opt/ml/output/data are kept, under <job>-<8 characters of its uid>/output.
                    Without it they go when the pods go.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.uri) != has(self.claimName)
                      message: set exactly one of uri and claimName
                    - rule: "!has(self.subPath) || has(self.claimName)"
                      message: subPath needs claimName
                    - rule: "!has(self.secretName) || has(self.uri)"
                      message: secretName needs uri
                  properties:
                    uri:
                      description: An s3:// or gs:// prefix.
                      type: string
                      maxLength: 1024
                      pattern: '^(s3|gs)://.+$'
                    secretName:
                      description: >-
                        A Secret for the uri, whose keys are the usual variables, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL
                        or HF_TOKEN. Without it the pod's cloud identity is used.
                      type: string
                      maxLength: 253
                      pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                    claimName:
                      description: A PersistentVolumeClaim in the job's namespace. With several nodes it must be ReadWriteMany.
                      type: string
                      maxLength: 253
                      pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                    subPath:
                      description: A folder within the claim. The default is its root.
                      type: string
                      maxLength: 1024
                    compression:
                      description: >-
                        Gzip makes model.tar.gz and output.tar.gz, and is the default for a uri. None makes the folders
                        model and data, and is the default for a claim.
                      type: string
                      enum: [Gzip, None]
                checkpoints:
                  description: >-
                    What keeps /opt/ml/checkpoints. It outlives pods and the job, so a later job that names it resumes from
                    it. Without it each pod has its own folder, which lasts through restarts in place.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.uri) != has(self.claimName)
                      message: set exactly one of uri and claimName
                    - rule: "!has(self.subPath) || has(self.claimName)"
                      message: subPath needs claimName
                    - rule: "!has(self.secretName) || has(self.uri)"
                      message: secretName needs uri
                  properties:
                    uri:
                      description: An s3:// or gs:// prefix.
                      type: string
                      maxLength: 1024
                      pattern: '^(s3|gs)://.+$'
                    secretName:
                      description: >-
                        A Secret for the uri, whose keys are the usual variables, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL
                        or HF_TOKEN. Without it the pod's cloud identity is used.
                      type: string
                      maxLength: 253
                      pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                    claimName:
                      description: A PersistentVolumeClaim in the job's namespace. With several nodes it must be ReadWriteMany.
                      type: string
                      maxLength: 253
                      pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                    subPath:
                      description: A folder within the claim. The default is its root.
                      type: string
                      maxLength: 1024
                    mountPath:
                      description: Another place for the folder, as an absolute path.
                      type: string
                      maxLength: 1024
                      pattern: '^/.+$'
                liveOutputs:
                  description: >-
                    Further folders, such as TensorBoard's, that are kept while the job runs and however it ends, under
                    <job>-<8 characters of its uid>/<name>.
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    x-kubernetes-validations:
                      - rule: has(self.uri) != has(self.claimName)
                        message: set exactly one of uri and claimName
                      - rule: "!has(self.subPath) || has(self.claimName)"
                        message: subPath needs claimName
                      - rule: "!has(self.secretName) || has(self.uri)"
                        message: secretName needs uri
                    properties:
                      name:
                        description: The folder's name.
                        type: string
                        maxLength: 64
                        pattern: '^[A-Za-z0-9][-A-Za-z0-9_.]*$'
                      mountPath:
                        description: Where the program writes it. The default is /opt/ml/output/<name>.
                        type: string
                        maxLength: 1024
                        pattern: '^/.+$'
                      uri:
                        description: An s3:// or gs:// prefix.
                        type: string
                        maxLength: 1024
                        pattern: '^(s3|gs)://.+$'
                      secretName:
                        description: >-
                          A Secret for the uri, whose keys are the usual variables, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL
                          or HF_TOKEN. Without it the pod's cloud identity is used.
                        type: string
                        maxLength: 253
                        pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                      claimName:
                        description: A PersistentVolumeClaim in the job's namespace. With several nodes it must be ReadWriteMany.
                        type: string
                        maxLength: 253
                        pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'
                      subPath:
                        description: A folder within the claim. The default is its root.
                        type: string
                        maxLength: 1024
                scratch:
                  description: Each pod's disk for downloads, and for what is waiting to be uploaded.
                  type: object
                  required: [size]
                  properties:
                    size:
                      description: Its size, such as 30Gi.
                      type: string
                      maxLength: 32
                      pattern: '^[0-9]+(\.[0-9]+)?([KMGTPE]i|[kMGTPE])$'
                    storageClassName:
                      description: The class of a volume that is made for the pod. Without it the node's own disk is used.
                      type: string
                      maxLength: 253
                hyperparameters:
                  description: >-
                    Any JSON values. They follow script.args as --name value, in Python's spelling, and become SM_HP_<NAME>
                    and /opt/ml/input/config/hyperparameters.json.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                experiment:
                  description: What the run belongs to. It becomes labels of the job and its pods, to list and compare runs by.
                  type: object
                  properties:
                    name: {description: The label trainyard.dev/experiment., type: string, maxLength: 120}
                    trial: {description: The label trainyard.dev/trial., type: string, maxLength: 120}
                    displayName: {description: The label trainyard.dev/display-name., type: string, maxLength: 120}
                metrics:
                  description: >-
                    Values to pick out of the program's output, for status.metrics. Those named step, totalSteps and
                    epoch feed status.progress instead.
                  type: array
                  maxItems: 40
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, regex]
                    properties:
                      name:
                        description: The metric's name.
                        type: string
                        maxLength: 255
                        pattern: '^[ -<>-~]+$'
                      regex:
                        description: An RE2 expression, searched for in each line. Its first group is the value.
                        type: string
                        minLength: 1
                        maxLength: 500
                register:
                  description: On success, the model becomes the next version of a group of ModelPackages.
                  type: object
                  required: [group]
                  properties:
                    group:
                      description: The group. Its packages are named <group>-<version>.
                      type: string
                      maxLength: 52
                      pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'
                    description:
                      description: What an approver should know.
                      type: string
                      maxLength: 1024
                    image:
                      description: >-
                        An image with SageMaker's serving contract. The default is Trainyard's worker, the inference
                        image for a PyTorch Deep Learning Container, or the job's own image.
                      type: string
                      maxLength: 1024
                      pattern: '^\S+$'
                    framework:
                      description: The default follows from the job, such as PYTORCH.
                      type: string
                      minLength: 1
                      maxLength: 63
                    frameworkVersion:
                      description: The default follows from the job, such as "1.12".
                      type: string
                      minLength: 1
                      maxLength: 32
                    contentTypes:
                      description: The media types that the model takes. The default is application/json.
                      type: array
                      maxItems: 16
                      items: {type: string, maxLength: 256, pattern: '^[!-~]+/[ -~]+$'}
                    responseTypes:
                      description: The media types that it answers with. The default is application/json.
                      type: array
                      maxItems: 16
                      items: {type: string, maxLength: 256, pattern: '^[!-~]+/[ -~]+$'}
                    inferenceInstanceTypes:
                      description: What it can be served on, best first. An endpoint that names no types tries these.
                      type: array
                      maxItems: 16
                      items: {type: string, maxLength: 63, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'}
                    transformInstanceTypes:
                      description: What it can run on for batches. Trainyard only records them.
                      type: array
                      maxItems: 16
                      items: {type: string, maxLength: 63, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'}
                runPolicy:
                  description: When the job runs, restarts and ends. It can be changed while the job runs.
                  type: object
                  default: {}
                  properties:
                    suspend:
                      description: >-
                        Stops the ranks with SIGTERM and their grace, and deletes the pods. While it is set the whole
                        spec can be edited. Clearing it starts the next attempt.
                      type: boolean
                      default: false
                    maxRestarts:
                      description: >-
                        How often the group is restarted after a fault of the program before the job fails. Restarts
                        after a pod's eviction or deletion, or the loss of a node, are free.
                      type: integer
                      minimum: 0
                      maximum: 10000
                      default: 3
                    resetRestartsAfterSeconds:
                      description: An attempt that has run this long refills maxRestarts. 0 is off.
                      type: integer
                      minimum: 0
                      maximum: 315360000
                    failOnExitCodes:
                      description: Exit codes of a rank that fail the job at once. For the worker 65 is always one.
                      type: array
                      maxItems: 255
                      items: {type: integer, minimum: 1, maximum: 255}
                    startupTimeoutSeconds:
                      description: >-
                        Pods that are not running by then are deleted and made again, free of charge if they only
                        lacked nodes or quota. Time in a queue does not count. 0 is off.
                      type: integer
                      minimum: 0
                      maximum: 315360000
                      default: 1800
                    maxRuntimeSeconds:
                      description: >-
                        After this long Running or Restarting, the ranks get SIGTERM and their grace, and the job
                        fails. 0 is off.
                      type: integer
                      minimum: 0
                      maximum: 315360000
                    hangTimeoutSeconds:
                      description: An attempt in which no rank prints anything for this long has failed. 0 is off.
                      type: integer
                      minimum: 0
                      maximum: 315360000
                    ttlSecondsAfterFinished:
                      description: >-
                        A job that has been finished this long is deleted, with its pods; 0 is at once. Under GitOps a
                        deleted job comes back and runs again.
                      type: integer
                      minimum: 0
                      maximum: 315360000
                scheduling:
                  description: >-
                    How the pods are placed together. Kueue is chosen by the job's label kueue.x-k8s.io/queue-name.
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.queue) || size(self.queue) == 0 || has(self.gang) && self.gang == 'Volcano'"
                      message: queue needs gang to be Volcano; for Kueue, label the job kueue.x-k8s.io/queue-name
                  properties:
                    gang:
                      description: The scheduler that places all pods or none. It must be installed.
                      type: string
                      enum: [Volcano, Coscheduling]
                    queue:
                      description: Volcano's queue.
                      type: string
                      maxLength: 253
                      pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$'
                    topologyKey:
                      description: >-
                        A node label whose value all pods share, or None. The default is topology.kubernetes.io/zone
                        for several pods with EFA devices, and otherwise None.
                      type: string
                      maxLength: 317
                      pattern: '^(([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'
                podTemplate:
                  description: Merged into each pod last, as a strategic merge patch. The container is named "trainer".
                  type: object
                  properties:
                    metadata:
                      description: Labels and annotations for the pods.
                      type: object
                      properties:
                        labels:
                          description: Labels to add.
                          type: object
                          maxProperties: 64
                          additionalProperties: {type: string, maxLength: 63}
                        annotations:
                          description: Annotations to add.
                          type: object
                          maxProperties: 64
                          additionalProperties: {type: string, maxLength: 32768}
                    spec:
                      description: Any part of a pod's spec; see `kubectl explain pod.spec`.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
            status:
              description: How the job is going. Only the operator writes it.
              type: object
              x-kubernetes-map-type: atomic  # so that the API server keeps no owner for each field
              default: {}
              properties:
                observedGeneration:
                  description: The generation that this status describes; -1 until the operator has seen the job.
                  type: integer
                  default: -1
                phase:
                  description: Queued, Pending, Running, Restarting, Suspended, Succeeded or Failed. The last two are final.
                  type: string
                message:
                  description: One line on what the job waits for, or why it failed.
                  type: string
                conditions:
                  description: >-
                    Ready, Reconciling and Stalled, for GitOps tools; Suspended, Succeeded and Failed, for `kubectl
                    wait`. All follow from the phase.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {description: The condition., type: string}
                      status: {description: True or False., type: string}
                      reason: {description: The phase; for a failed job its cause., type: string}
                      message: {description: The status message while the condition holds., type: string}
                      lastTransitionTime: {description: When status last changed., type: string, format: date-time}
                attempt:
                  description: The current start of all ranks together. The first is 1.
                  type: integer
                stopping:
                  description: >-
                    The attempt was told to stop for a suspension or the time limit. It ends free of charge, even if
                    that is taken back.
                  type: boolean
                uploading:
                  description: Training is done, and the output is going up. Suspension and the time limit wait for that.
                  type: boolean
                restarts:
                  description: The restarts charged to runPolicy.maxRestarts.
                  type: integer
                group:
                  description: The name of the latest group of pods, and of its Workload or PodGroup.
                  type: string
                members:
                  description: The names of the attempt's pods, by node rank. Empty once the group is released.
                  type: array
                  items: {type: string}
                nodesDone:
                  description: The node ranks whose pods have finished their part of the attempt and exited.
                  type: array
                  items: {type: integer}
                resolved:
                  description: >-
                    What was settled when the job began or was resumed, so that an operator upgrade cannot change it.
                  type: object
                  properties:
                    image: {description: The trainer's image., type: string}
                    processesPerNode: {description: The ranks in each pod., type: integer}
                    specDigest: {description: Of the spec that the pods were made from., type: string}
                    kueueQueue: {description: The Kueue queue that the group joined., type: string}
                    kueuePriority: {description: Its priority class there., type: string}
                    gang: {description: The group's gang scheduler., type: string}
                    runImage: {description: The image with which kubectl train download reads the model., type: string}
                progress:
                  description: How far training has come, from the metrics named epoch, step and totalSteps.
                  type: object
                  properties:
                    epoch: {description: The current epoch., type: integer}
                    step: {description: The latest step., type: integer}
                    totalSteps: {description: The steps of the whole run., type: integer}
                    etaSeconds: {description: The time left at the current rate., type: integer}
                    summary: {description: The same in a few characters., type: string}
                metrics:
                  description: The latest value of each metric, from the lowest node rank that prints it.
                  type: object
                  additionalProperties: {type: string}
                failures:
                  description: What ended the last few attempts, newest last.
                  type: array
                  items:
                    type: object
                    properties:
                      attempt: {description: The attempt that it ended., type: integer}
                      time: {description: When that attempt was over., type: string, format: date-time}
                      reason:
                        description: >-
                          Disrupted or NoCapacity, which are free of charge; OutOfMemory, ProgramError, Hang,
                          ConnectionError or StartupTimeout.
                        type: string
                      rank: {description: The rank that failed; counted across all pods., type: integer}
                      pod: {description: Its pod., type: string}
                      node: {description: The pod's node., type: string}
                      exitCode: {description: The rank's own exit code; 128 + n after signal n., type: integer}
                      message: {description: The cause in one line., type: string}
                      logTail: {description: The last lines of output., type: string}
                      fatal: {description: Another attempt would have failed in the same way., type: boolean}
                      faultTime:
                        description: When the fault itself came, as far as is known. For a hang, the last output.
                        type: string
                        format: date-time
                      recoveryMilliseconds: {description: From then until the next attempt started., type: integer}
                restartsByReason:
                  description: All restarts so far, free ones included.
                  type: object
                  additionalProperties: {type: integer}
                secondsByPhase:
                  description: The time in each phase before `since`. From a fault on it counts as Restarting.
                  type: object
                  additionalProperties: {type: integer}
                since:
                  description: When the phase, the attempt or the group last changed. The timeouts count from it.
                  type: string
                  format: date-time
                priorRuntimeSeconds:
                  description: The time charged to runPolicy.maxRuntimeSeconds before `since`.
                  type: integer
                startTime:
                  description: When the first attempt began to run.
                  type: string
                  format: date-time
                completionTime:
                  description: When the job succeeded or failed.
                  type: string
                  format: date-time
                modelArtifacts:
                  description: Where the model of a job that succeeded is, as a uri or as pvc://<claim>/<path>.
                  type: string
                modelPackage:
                  description: The ModelPackage that spec.register has made.
                  type: string

# A Dask cluster for the Dask operator, and a job that evaluates a cohort on it.
# Set the images and the two addresses. The secret `inktrace-s3` holds the AWS_* settings: see docs/clusters.md.
apiVersion: v1
kind: List
items:
  - apiVersion: kubernetes.dask.org/v1
    kind: DaskCluster
    metadata:
      name: inktrace
    spec:
      scheduler:
        spec:
          automountServiceAccountToken: false
          securityContext: &pod-security
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: scheduler
              image: &image ghcr.io/OWNER/inktrace:0.1.0
              command: [dask, scheduler, --port, "8786", --no-dashboard, --dashboard-address, ":8787"]
              ports:
                - { name: tcp-comm, containerPort: 8786, protocol: TCP }
                - { name: http-dashboard, containerPort: 8787, protocol: TCP }
              readinessProbe:
                httpGet: { port: http-dashboard, path: /health }
              resources: &one-core
                requests: { cpu: "1", memory: 4Gi }
                limits: { memory: 4Gi }
              securityContext: &container-security
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts: &mounts [{ name: scratch, mountPath: /tmp }]
          volumes: &volumes [{ name: scratch, emptyDir: {} }]
        service:
          type: ClusterIP
          selector: { dask.org/cluster-name: inktrace, dask.org/component: scheduler }
          ports:
            - { name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP }
            - { name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP }
      worker:
        replicas: 8
        spec:
          automountServiceAccountToken: false
          securityContext: *pod-security
          containers:
            - name: worker
              image: *image
              # The operator sets DASK_WORKER_NAME and DASK_SCHEDULER_ADDRESS.
              command: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "1", --no-dashboard]
              envFrom: &s3 [{ secretRef: { name: inktrace-s3 } }]
              resources: *one-core
              securityContext: *container-security
              volumeMounts: *mounts
          volumes: *volumes

  # None at first. For --device cuda: kubectl scale daskworkergroup inktrace-gpu --replicas 2
  - apiVersion: kubernetes.dask.org/v1
    kind: DaskWorkerGroup
    metadata:
      name: inktrace-gpu
    spec:
      cluster: inktrace
      worker:
        replicas: 0
        spec:
          automountServiceAccountToken: false
          securityContext: *pod-security
          tolerations:
            - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
          containers:
            - name: worker
              image: ghcr.io/OWNER/inktrace:0.1.0-cuda
              command: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "1", --no-dashboard, --resources, GPU=1]
              envFrom: *s3
              resources:
                requests: { cpu: "1", memory: 8Gi }
                limits: { memory: 8Gi, nvidia.com/gpu: "1" }
              securityContext: *container-security
              volumeMounts: *mounts
          volumes: *volumes

  # Whoever can reach a Dask scheduler can run code on its workers and read the cohort.
  - apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata:
      name: inktrace
    spec:
      podSelector:
        matchLabels: { dask.org/cluster-name: inktrace }
      policyTypes: [Ingress]
      ingress:
        - from:
            - podSelector:
                matchLabels: { dask.org/cluster-name: inktrace }
            - podSelector:
                matchLabels: { inktrace/role: client }
            - namespaceSelector:
                matchLabels: { kubernetes.io/metadata.name: dask-operator }

  # Until the scheduler is up this job fails within seconds, and Kubernetes starts it again.
  - apiVersion: batch/v1
    kind: Job
    metadata:
      name: inktrace-evaluate
    spec:
      backoffLimit: 6
      template:
        metadata:
          labels: { inktrace/role: client }
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: *pod-security
          containers:
            - name: client
              image: *image
              args:
                [evaluate, "s3://BUCKET/cohort", --out, "s3://BUCKET/results", --scheduler, "tcp://inktrace-scheduler:8786"]
              env: [{ name: INKTRACE_WORKER_WAIT_S, value: "900" }]
              envFrom: *s3
              resources: *one-core
              securityContext: *container-security
              volumeMounts: *mounts
          volumes: *volumes

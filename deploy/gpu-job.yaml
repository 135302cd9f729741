# The stroke paper's study on one GPU, from S3 to S3. A pod that is lost resumes from its finished fits.
# Set the image and the two addresses. The secret `inktrace-s3` holds the AWS_* settings: see docs/clusters.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: inktrace-strokes
spec:
  backoffLimit: 6
  podFailurePolicy:
    rules:
      - action: Ignore # An evicted pod is no failure.
        onPodConditions: [{ type: DisruptionTarget, status: "True" }]
      - action: FailJob # A wrong call stays wrong.
        onExitCodes: { operator: In, values: [2] }
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: study
          image: ghcr.io/OWNER/inktrace:0.1.0-cuda
          args: [study, strokes, "s3://BUCKET/cohort", --out, "s3://BUCKET/strokes", --device, cuda]
          envFrom: [{ secretRef: { name: inktrace-s3 } }]
          resources:
            requests: { cpu: "4", memory: 8Gi }
            limits: { cpu: "4", memory: 8Gi, nvidia.com/gpu: "1" }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: scratch, mountPath: /tmp }]
      volumes: [{ name: scratch, emptyDir: {} }]
